package org.leafmobile.app.ui;

import android.os.Build;
import java.util.function.Supplier;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.leafmobile.app.model.Latency;
import org.leafmobile.app.model.Model;
import org.leafmobile.app.model.ModelException;
import org.leafmobile.app.photo.Preprocessing;

/** The job of timing the model on this phone. */
final class SpeedTest implements Supplier<SpeedTest.Result> {
    private final LeafApp app;

    SpeedTest(LeafApp app) {
        this.app = app;
    }

    @Override
    public Result get() {
        Result result = new Result();
        long start = System.nanoTime();
        try (Model model = app.openModel()) {
            result.loadMilliseconds = Latency.millisecondsSince(start);
            Preprocessing input = app.card().preprocessing;
            result.latency = Latency.of(model, input.width * input.height);
            result.phone = Build.MANUFACTURER + " " + Build.MODEL;
            result.runtime = model.runtime();
            result.json = new JSONArray().put(record(result)).toString(2);
        } catch (ModelException error) {
            result.modelProblem = error.word;
        } catch (JSONException error) {
            throw new IllegalStateException(error);
        }
        return result;
    }

    private JSONObject record(Result result) throws JSONException {
        String note = "Timed in the app, on Android " + Build.VERSION.RELEASE + ".";
        return app.modelAssets().benchRecord()
                .put("device", "android:" + result.phone)
                .put("runtime", result.runtime)
                .put("threads", Model.THREADS)
                .put("latency_ms", result.latency.median)
                .put("latency_p90_ms", result.latency.p90)
                .put("latency_spread_ms", result.latency.spread)
                .put("load_ms", result.loadMilliseconds)
                .put("notes", new JSONArray().put(note));
    }

    static final class Result {
        /** The key of the sentence on why the model cannot be opened. Null where there are figures. */
        String modelProblem;
        Latency latency;
        double loadMilliseconds;
        String phone;
        String runtime;
        /** As `leafmobile bench --json` prints it. */
        String json;
    }
}
