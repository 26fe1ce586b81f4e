package org.leafmobile.app.photo;

import android.content.Context;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import java.io.File;
import org.leafmobile.app.files.OneFileProvider;

/** Lends the camera app a file to write its photo to. */
public final class CaptureProvider extends OneFileProvider {
    private static final String NAME = "capture.jpg";

    public static Uri uri(Context context) {
        return Uri.parse("content://" + context.getPackageName() + ".capture/" + NAME);
    }

    /** In the cache, which neither a backup nor a transfer to a new phone copies. */
    public static File file(Context context) {
        return new File(context.getCacheDir(), NAME);
    }

    @Override
    protected File fileAt(Uri uri) {
        return file(getContext());
    }

    @Override
    protected int allowedMode(String mode) {
        return ParcelFileDescriptor.parseMode(mode);
    }

    @Override
    public String getType(Uri uri) {
        return "image/jpeg";
    }
}
