package org.leafmobile.app.ui;

import android.content.Intent;
import android.os.Bundle;
import android.view.View;
import org.leafmobile.app.R;
import org.leafmobile.app.model.Latency;

/** Times the model as it opens, and shares the figures. */
public final class BenchmarkActivity extends PageActivity
        implements Background.Screen<SpeedTest.Result>, View.OnClickListener {
    private Views views;
    private Background<SpeedTest.Result> test;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        views = Views.append(page(), R.layout.speed);
        views.get(R.id.share).setOnClickListener(this);
        views.get(R.id.again).setOnClickListener(this);
        test = Background.of(this, null);
        if (getLastNonConfigurationInstance() == null) startTest();
        test.attach(this);
    }

    @Override
    public void show(SpeedTest.Result result, boolean busy) {
        views.showIf(R.id.busy, busy);
        views.showIf(R.id.result, result != null);
        views.text(R.id.problem, busy || result != null ? "" : getString(R.string.no_runtime));
        if (result == null) return;
        views.get(R.id.verdict).setActivated(true);
        views.text(R.id.answer, getString(R.string.speed_median, result.latency.median));
        views.text(R.id.reason, getString(R.string.speed_method, Latency.RUNS));
        views.text(R.id.details, getString(R.string.speed_details,
                result.latency.p90, result.loadMilliseconds, result.phone, result.runtime));
    }

    @Override
    public void onClick(View button) {
        if (button.getId() == R.id.again) {
            startTest();
            return;
        }
        Intent share = new Intent(Intent.ACTION_SEND).setType("text/plain");
        startActivity(Intent.createChooser(share.putExtra(Intent.EXTRA_TEXT, test.state().json), null));
    }

    @Override
    public Object onRetainNonConfigurationInstance() {
        return test;
    }

    @Override
    protected void onDestroy() {
        test.attach(null);
        super.onDestroy();
    }

    private void startTest() {
        test.run(null, new SpeedTest(LeafApp.of(this)));
    }
}
