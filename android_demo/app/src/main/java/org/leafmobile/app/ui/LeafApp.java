package org.leafmobile.app.ui;

import android.app.Activity;
import android.app.Application;
import android.os.Build;
import android.system.Os;
import android.system.OsConstants;
import android.util.Log;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.json.JSONException;
import org.leafmobile.app.R;
import org.leafmobile.app.model.Card;
import org.leafmobile.app.model.Model;
import org.leafmobile.app.model.ModelAssets;

/** What the screens share: the card, the model, and the one thread that the model runs on. */
public final class LeafApp extends Application {
    /** Android 16 can load a library that was made for smaller memory pages than the phone has. */
    private static final int ANDROID_16 = 36;

    final Executor worker = Executors.newSingleThreadExecutor();
    private Card card;
    private Model model;

    static LeafApp of(Activity activity) {
        return (LeafApp) activity.getApplication();
    }

    @Override
    public void onCreate() {
        super.onCreate();
        Examination.file(this).delete(); // left if the last process was killed while reading it
        try {
            card = modelAssets().card();
        } catch (JSONException error) {
            throw new IllegalStateException(error);
        }
    }

    Card card() {
        return card;
    }

    ModelAssets modelAssets() {
        return new ModelAssets(getAssets());
    }

    /** On the worker only. */
    Model model() throws NoRuntimeException {
        if (model == null) model = openModel();
        return model;
    }

    Model openModel() throws NoRuntimeException {
        int alignment = getResources().getInteger(R.integer.runtime_alignment);
        // Asked first, since such a load can kill the process where it should throw.
        if (Os.sysconf(OsConstants._SC_PAGESIZE) > alignment && Build.VERSION.SDK_INT < ANDROID_16) {
            throw new NoRuntimeException();
        }
        try {
            return modelAssets().openModel();
        } catch (LinkageError | OutOfMemoryError | RuntimeException error) {
            Log.e("leafmobile", "Cannot open the model", error);
            throw new NoRuntimeException();
        }
    }

    /** This phone cannot load the runtime's library, or the runtime cannot load the model. */
    static final class NoRuntimeException extends Exception {
        private static final long serialVersionUID = 1;
    }
}
