package org.leafmobile.app.photo;

import android.content.ClipData;
import android.content.Context;
import android.content.Intent;
import android.net.Uri;
import android.os.Parcelable;
import android.provider.MediaStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Asking other apps for photos, and reading what they send. */
public final class PhotoIntents {
    private static final int GRANT =
            Intent.FLAG_GRANT_READ_URI_PERMISSION | Intent.FLAG_GRANT_WRITE_URI_PERMISSION;

    private PhotoIntents() {}

    public static Intent camera(Context context) {
        discardCapture(context); // an old photo must not pass for the new one
        Uri output = CaptureProvider.uri(context);
        Intent intent = new Intent(MediaStore.ACTION_IMAGE_CAPTURE).putExtra(MediaStore.EXTRA_OUTPUT, output);
        intent.setClipData(ClipData.newRawUri("", output)); // the grant is for this, not for the extra
        return intent.addFlags(GRANT);
    }

    public static List<PhotoSource> captured(Context context, boolean accepted) {
        context.revokeUriPermission(CaptureProvider.uri(context), GRANT);
        if (accepted) return Collections.singletonList(PhotoSource.camera());
        discardCapture(context);
        return Collections.emptyList();
    }

    public static void discardCapture(Context context) {
        CaptureProvider.file(context).delete();
    }

    public static Intent gallery() {
        return new Intent(Intent.ACTION_GET_CONTENT)
                .setType("image/*")
                .addCategory(Intent.CATEGORY_OPENABLE)
                .putExtra(Intent.EXTRA_LOCAL_ONLY, true) // with no signal, a photo in the cloud never comes
                .putExtra(Intent.EXTRA_ALLOW_MULTIPLE, true);
    }

    public static List<PhotoSource> picked(Intent result) {
        ClipData several = result.getClipData();
        if (several == null) return sources(Collections.singletonList(result.getData()));
        List<Uri> uris = new ArrayList<>();
        for (int i = 0; i < several.getItemCount(); i++) uris.add(several.getItemAt(i).getUri());
        return sources(uris);
    }

    /** None where the intent is not a share, or is an old one that the list of recent apps replays. */
    public static List<PhotoSource> shared(Intent intent) {
        if ((intent.getFlags() & Intent.FLAG_ACTIVITY_LAUNCHED_FROM_HISTORY) != 0) {
            return Collections.emptyList();
        }
        if (Intent.ACTION_SEND.equals(intent.getAction())) {
            Parcelable one = intent.getParcelableExtra(Intent.EXTRA_STREAM);
            return sources(Collections.singletonList(one));
        }
        if (!Intent.ACTION_SEND_MULTIPLE.equals(intent.getAction())) return Collections.emptyList();
        List<Parcelable> several = intent.getParcelableArrayListExtra(Intent.EXTRA_STREAM);
        return sources(several == null ? Collections.singletonList(null) : several);
    }

    /** What is not an address stays in the list, to be reported as a photo that cannot be read. */
    private static List<PhotoSource> sources(List<?> sent) {
        List<PhotoSource> sources = new ArrayList<>();
        for (Object each : sent) {
            sources.add(PhotoSource.foreign(each instanceof Uri ? (Uri) each : Uri.EMPTY));
        }
        return sources;
    }
}
