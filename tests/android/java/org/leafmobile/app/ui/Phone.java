package org.leafmobile.app.ui;

import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.content.Intent;
import android.content.res.AssetFileDescriptor;
import android.graphics.Bitmap;
import android.graphics.Canvas;
import android.net.Uri;
import android.os.Looper;
import android.provider.MediaStore;
import android.view.View;
import android.view.ViewGroup;
import android.widget.TextView;
import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.shadows.ShadowActivity.IntentForResult;

/** What a user and the other apps of a phone do, and what the user sees. */
final class Phone {
    static final Path OUT = Path.of(System.getProperty("out"));
    static final Path PHOTOS = Path.of(System.getProperty("photos"));

    static LeafApp app() {
        return (LeafApp) RuntimeEnvironment.getApplication();
    }

    static Uri inGallery(String photo) throws Exception {
        return serve(Uri.parse("content://gallery/" + photo), photo);
    }

    static Uri serve(Uri uri, String photo) throws Exception {
        byte[] bytes = Files.readAllBytes(PHOTOS.resolve(photo));
        shadowOf(app().getContentResolver())
                .registerInputStreamSupplier(uri, () -> new ByteArrayInputStream(bytes));
        return uri;
    }

    static Intent share(String... photos) throws Exception {
        ArrayList<Uri> uris = new ArrayList<>();
        for (String photo : photos) uris.add(inGallery(photo));
        if (photos.length == 1) return share(uris.get(0));
        return new Intent(Intent.ACTION_SEND_MULTIPLE).putParcelableArrayListExtra(Intent.EXTRA_STREAM, uris);
    }

    static Intent share(Uri uri) {
        return new Intent(Intent.ACTION_SEND).putExtra(Intent.EXTRA_STREAM, uri);
    }

    static IntentForResult press(Activity activity, int button) {
        View view = activity.findViewById(button);
        if (!view.isShown()) throw new AssertionError("that button is not on the screen");
        view.performClick();
        return shadowOf(activity).getNextStartedActivityForResult();
    }

    /** As a camera app does: through the address that it was given. */
    static void photograph(IntentForResult request, String photo) throws Exception {
        Uri output = request.intent.getParcelableExtra(MediaStore.EXTRA_OUTPUT);
        AssetFileDescriptor lent = app().getContentResolver().openAssetFileDescriptor(output, "w");
        try (OutputStream file = lent.createOutputStream()) {
            Files.copy(PHOTOS.resolve(photo), file);
        }
    }

    static void settle() throws Exception {
        FutureTask<Void> last = new FutureTask<>(() -> null);
        app().worker.execute(last);
        last.get();
        shadowOf(Looper.getMainLooper()).idle();
    }

    static List<String> texts(Activity activity) {
        List<String> texts = new ArrayList<>();
        collect(activity.getWindow().getDecorView(), texts);
        return texts;
    }

    static void screenshot(Activity activity, String name) throws Exception {
        shadowOf(Looper.getMainLooper()).idle();
        View window = activity.getWindow().getDecorView();
        window.jumpDrawablesToCurrentState();
        Bitmap picture = Bitmap.createBitmap(window.getWidth(), window.getHeight(), Bitmap.Config.ARGB_8888);
        window.draw(new Canvas(picture));
        try (OutputStream file = Files.newOutputStream(OUT.resolve(name + ".png"))) {
            picture.compress(Bitmap.CompressFormat.PNG, 100, file);
        }
    }

    private static void collect(View view, List<String> texts) {
        if (view.getVisibility() != View.VISIBLE) return;
        if (view instanceof TextView text) texts.add(text.getText().toString());
        if (view instanceof ViewGroup group) {
            for (int i = 0; i < group.getChildCount(); i++) collect(group.getChildAt(i), texts);
        }
    }
}
