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
        views = setPage(R.layout.page, "speed_title").append(R.id.page, R.layout.speed);
        views.onClick(this, R.id.share, R.id.again);
        test = Background.of(this, null);
        if (getLastNonConfigurationInstance() == null) startTest();
        test.attach(this);
    }

    @Override
    public void show(SpeedTest.Result result, boolean busy) {
        views.showIf(R.id.busy, busy);
        boolean timed = !busy && result.modelProblem == null;
        views.showIf(R.id.result, timed);
        views.text(R.id.problem, busy || timed ? "" : language.word(result.modelProblem));
        if (!timed) return;
        views.get(R.id.verdict).setActivated(true);
        views.text(R.id.answer, language.word("speed_median", "ms", result.latency.median));
        views.text(R.id.reason, language.word("speed_method", "count", Latency.RUNS));
        views.text(R.id.details, String.join("\n",
                language.word("speed_p90", "ms", result.latency.p90),
                language.word("speed_load", "ms", result.loadMilliseconds),
                language.word("speed_phone", "name", result.phone),
                language.word("speed_runtime", "name", result.runtime)));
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
        test.run(null, new SpeedTest(app));
    }
}
