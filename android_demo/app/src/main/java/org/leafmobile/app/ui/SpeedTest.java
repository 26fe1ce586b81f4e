package org.leafmobile.app.ui;

import android.os.Build;
import java.util.function.Supplier;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.leafmobile.app.model.Latency;
import org.leafmobile.app.model.Model;

/** The job of timing the model on this phone. It gives null where the model cannot be opened. */
final class SpeedTest implements Supplier<SpeedTest.Result> {
    private final LeafApp app;

    SpeedTest(LeafApp app) {
        this.app = app;
    }

    @Override
    public Result get() {
        long start = System.nanoTime();
        try (Model model = app.openModel()) {
            double load = Latency.millisecondsSince(start);
            Latency latency = Latency.of(model, app.card().inputSize);
            String phone = Build.MANUFACTURER + " " + Build.MODEL;
            String note = "Timed in the app, on Android " + Build.VERSION.RELEASE + ".";
            JSONObject record = app.modelAssets().benchRecord()
                    .put("device", "android:" + phone)
                    .put("runtime", model.runtime())
                    .put("threads", Model.THREADS)
                    .put("latency_ms", latency.median)
                    .put("latency_p90_ms", latency.p90)
                    .put("latency_spread_ms", latency.spread)
                    .put("load_ms", load)
                    .put("notes", new JSONArray().put(note));
            return new Result(latency, load, phone, model.runtime(), new JSONArray().put(record).toString(2));
        } catch (LeafApp.NoRuntimeException error) {
            return null;
        } catch (JSONException error) {
            throw new IllegalStateException(error);
        }
    }

    static final class Result {
        final Latency latency;
        final double loadMilliseconds;
        final String phone;
        final String runtime;
        /** As `leafmobile bench --json` prints it. */
        final String json;

        Result(Latency latency, double loadMilliseconds, String phone, String runtime, String json) {
            this.latency = latency;
            this.loadMilliseconds = loadMilliseconds;
            this.phone = phone;
            this.runtime = runtime;
            this.json = json;
        }
    }
}
