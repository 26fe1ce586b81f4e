package org.leafmobile.app.ui;

import android.app.Activity;
import android.os.Handler;
import android.os.Looper;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * A screen's state, and the work that will replace it. A rotation hands it on to the new activity, so
 * that work goes on. All methods are for the main thread.
 */
final class Background<State> {
    interface Screen<State> {
        void show(State state, boolean busy);
    }

    private final Executor worker;
    private final Handler main = new Handler(Looper.getMainLooper());
    private Screen<State> screen;
    private State state;
    private boolean busy;

    private Background(Executor worker, State state) {
        this.worker = worker;
        this.state = state;
    }

    /** The one that the activity retained before a rotation, or else a new one. */
    @SuppressWarnings("unchecked")
    static <State> Background<State> of(Activity activity, State first) {
        Object retained = activity.getLastNonConfigurationInstance();
        if (retained != null) return (Background<State>) retained;
        return new Background<>(LeafApp.of(activity).worker, first);
    }

    State state() {
        return state;
    }

    /** Null lets go of a destroyed activity. */
    void attach(Screen<State> screen) {
        this.screen = screen;
        update(state, busy);
    }

    /** Shows `meanwhile` until the job, which must hold no activity, gives the next state. */
    void run(State meanwhile, Supplier<State> job) {
        update(meanwhile, true);
        worker.execute(new Runnable() {
            @Override
            public void run() {
                finish(job.get());
            }
        });
    }

    private void finish(State next) {
        main.post(new Runnable() {
            @Override
            public void run() {
                update(next, false);
            }
        });
    }

    private void update(State next, boolean nowBusy) {
        state = next;
        busy = nowBusy;
        if (screen != null) screen.show(state, busy);
    }
}
