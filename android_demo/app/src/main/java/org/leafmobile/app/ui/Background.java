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
    /** The job whose result is awaited, or null. */
    private Supplier<State> awaited;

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

    boolean isBusy() {
        return awaited != null;
    }

    /** Null lets go of a destroyed activity. */
    void attach(Screen<State> screen) {
        this.screen = screen;
        update(state, awaited);
    }

    /**
     * Shows `meanwhile` until the job, which must hold no activity, gives the next state. The result of an
     * earlier job is dropped, or it would pass for this one's.
     */
    void run(State meanwhile, Supplier<State> job) {
        update(meanwhile, job);
        worker.execute(new Runnable() {
            @Override
            public void run() {
                finish(job, job.get());
            }
        });
    }

    private void finish(Supplier<State> job, State next) {
        main.post(new Runnable() {
            @Override
            public void run() {
                if (job == awaited) update(next, null);
            }
        });
    }

    private void update(State next, Supplier<State> job) {
        state = next;
        awaited = job;
        if (screen != null) screen.show(state, isBusy());
    }
}
