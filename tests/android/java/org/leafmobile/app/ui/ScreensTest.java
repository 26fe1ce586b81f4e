package org.leafmobile.app.ui;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.leafmobile.app.ui.Phone.app;
import static org.leafmobile.app.ui.Phone.inGallery;
import static org.leafmobile.app.ui.Phone.photograph;
import static org.leafmobile.app.ui.Phone.press;
import static org.leafmobile.app.ui.Phone.screenshot;
import static org.leafmobile.app.ui.Phone.settle;
import static org.leafmobile.app.ui.Phone.share;
import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.content.ClipData;
import android.content.Intent;
import android.graphics.Rect;
import android.net.Uri;
import android.os.Bundle;
import android.os.Looper;
import android.os.Parcel;
import android.system.OsConstants;
import android.view.View;
import android.view.ViewGroup;
import java.io.File;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.leafmobile.app.R;
import org.leafmobile.app.model.Answer;
import org.leafmobile.app.photo.CaptureProvider;
import org.leafmobile.app.photo.PhotoFile;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.android.controller.ActivityController;
import org.robolectric.shadows.ShadowActivity.IntentForResult;
import org.robolectric.shadows.ShadowLog;
import org.robolectric.shadows.ShadowOs;
import org.robolectric.shadows.ShadowToast;

/** The app as a user meets it, with the model, name and photos of conftest.py. */
@RunWith(RobolectricTestRunner.class)
public final class ScreensTest {
    private static final String BLIGHT = "Tomato: late blight";
    private static final String HEALTHY = "@string/tip <b>100%s</b> l'été 健康";
    private static final String RUST = "bean rust";
    private static final String UNREADABLE = "1 file could not be read";

    private ActivityController<? extends Activity> screen;

    @Before
    public void useSmallPages() {
        ShadowOs.setSysconfValue(OsConstants._SC_PAGESIZE, 4096);
    }

    @After
    public void noPhotoIsLeftOrLogged() {
        assertEquals(List.of(), List.of(app().getCacheDir().list()));
        assertEquals(List.of(), List.of(app().getFilesDir().list()));
        assertFalse(ShadowLog.getLogs().toString().contains("content://"));
    }

    @Test
    public void aPhotoFromTheCameraIsDiagnosed() throws Exception {
        open(new Intent(Intent.ACTION_MAIN));
        assertShows("What is wrong");
        screenshot(screen.get(), "welcome");

        IntentForResult request = press(screen.get(), R.id.camera);
        photograph(request, "leaf-blight.jpg");
        reply(request, Activity.RESULT_OK, null);

        assertShows(BLIGHT, "% confidence");
        screenshot(screen.get(), "sure");
    }

    @Test
    public void theNameIsShownAsItWasTyped() throws Exception {
        open(new Intent());
        assertEquals("@Baba's  \"50%s\" <b>&? \\n 葉 🌱", Phone.texts(screen.get()).get(0));
    }

    @Test
    public void aNewPlantStartsAfreshAndAnAddedPhotoDoesNot() throws Exception {
        open(share("leaf-blight.jpg"));
        pick(R.id.gallery, "leaf-healthy.jpg");
        assertShows(HEALTHY);
        assertEquals(1, photoCount());

        pick(R.id.gallery, "leaf-rust.jpg", "leaf-none.jpg");
        pick(R.id.add_gallery, "leaf-rust.jpg");
        assertShows(RUST, "3 photos", "Not used");
        screenshot(screen.get(), "together");
    }

    @Test
    public void aSecondShareReplacesTheFirstWhoseLateAnswerNeverShows() throws Exception {
        Semaphore gate = new Semaphore(0);
        Semaphore firstDone = new Semaphore(0);
        app().worker.execute(gate::acquireUninterruptibly);
        screen = Robolectric.buildActivity(MainActivity.class, share("leaf-blight.jpg")).setup();
        app().worker.execute(firstDone::release);
        app().worker.execute(gate::acquireUninterruptibly);
        screen.newIntent(share("leaf-rust.jpg"));

        gate.release();
        firstDone.acquire();
        shadowOf(Looper.getMainLooper()).idle();
        assertShows("Looking at the leaf");
        gate.release();
        settle();
        assertShows(RUST);
        assertEquals(1, photoCount());

        screen.newIntent(new Intent(Intent.ACTION_MAIN));
        assertShows(RUST);
    }

    @Test
    public void theListOfRecentAppsDoesNotReplayAShare() throws Exception {
        open(share("leaf-blight.jpg").addFlags(Intent.FLAG_ACTIVITY_LAUNCHED_FROM_HISTORY));
        assertShows("What is wrong");
        assertHides(UNREADABLE);
    }

    @Test
    public void photosThatAKilledProcessLeftAreDeleted() throws Exception {
        List<File> left = List.of(CaptureProvider.file(app()), Examination.file(app()));
        for (File file : left) Files.copy(Phone.PHOTOS.resolve("leaf-blight.jpg"), file.toPath());

        app().onCreate();
        open(new Intent(Intent.ACTION_MAIN));

        for (File file : left) assertFalse(file.getName(), file.exists());
    }

    @Test
    public void aCancelledCameraChangesNothing() throws Exception {
        open(share("leaf-blight.jpg"));
        IntentForResult request = press(screen.get(), R.id.camera);
        photograph(request, "leaf-rust.jpg");
        reply(request, Activity.RESULT_CANCELED, null);
        assertShows(BLIGHT);
    }

    @Test
    public void whatIsNotALeafGetsAdviceAndNoGuess() throws Exception {
        open(share("leaf-none.jpg"));
        assertShows("Not sure", "does not look like", "Try another photo");
        assertHides(BLIGHT, HEALTHY, RUST);
        screenshot(screen.get(), "unfamiliar");
    }

    @Test
    public void guessesAreRankedWhetherSureOrNot() throws Exception {
        restore(0.4f, 0.25f, 0.35f);
        assertShows("Not sure", String.join("\n", "guesses", BLIGHT, "40%", RUST, "35%", HEALTHY, "25%"));
        screenshot(screen.get(), "torn");

        restore(0.875f, 0.005f, 0.12f);
        assertShows(BLIGHT + "\n87% confidence", "Less likely\n" + RUST + "\n12%");
        assertHides(HEALTHY);
        screenshot(screen.get(), "runners-up");
    }

    @Test
    public void workGoesOnThroughARotationAndItsResultStays() throws Exception {
        Semaphore gate = new Semaphore(0);
        app().worker.execute(gate::acquireUninterruptibly);
        screen = Robolectric.buildActivity(MainActivity.class, share("leaf-blight.jpg")).setup();
        assertShows("Looking at the leaf");
        screenshot(screen.get(), "busy");
        Activity first = screen.get();

        rotate("+land");
        assertTrue(first.isDestroyed());
        assertShows("Looking at the leaf");
        gate.release();
        settle();
        assertShows(BLIGHT);
        screenshot(screen.get(), "landscape");

        rotate("+port");
        settle();
        assertShows(BLIGHT);
        assertEquals(1, photoCount());
    }

    @Test
    public void aPlantOutlivesTheProcessWhileTheCameraIsOpen() throws Exception {
        open(share("leaf-rust.jpg"));
        IntentForResult request = press(screen.get(), R.id.add_camera);
        Bundle saved = new Bundle();
        screen.pause().stop().saveInstanceState(saved).destroy();
        photograph(request, "leaf-rust.jpg");

        screen = Robolectric.buildActivity(MainActivity.class, share("leaf-rust.jpg"));
        screen.setup(parcelled(saved));
        reply(request, Activity.RESULT_OK, null);

        assertShows(RUST, "2 photos");
    }

    @Test
    public void aBadFileIsReportedAndNotAnsweredWithTheLastPlant() throws Exception {
        open(share("leaf-blight.jpg", "bad-cut.jpg"));
        assertShows(BLIGHT, UNREADABLE);

        pick(R.id.gallery, "bad-text.jpg");
        assertShows(UNREADABLE);
        assertHides(BLIGHT);
        screenshot(screen.get(), "unreadable");

        open(new Intent(Intent.ACTION_SEND).putExtra(Intent.EXTRA_STREAM, new Bundle()));
        assertShows(UNREADABLE);

        Uri lapsed = Uri.parse("content://gallery/lapsed");
        shadowOf(app().getContentResolver()).registerInputStreamSupplier(lapsed, () -> {
            throw new SecurityException(lapsed.toString());
        });
        open(share(lapsed));
        assertShows(UNREADABLE);
    }

    @Test
    public void photosOverTheLimitAreOwnedUpTo() throws Exception {
        open(share(Collections.nCopies(7, "leaf-rust.jpg").toArray(new String[0])));
        assertShows("Only the first 6", "6 photos, taken");
        assertHides("Add a photo");
        screenshot(screen.get(), "six");
    }

    @Test
    public void aShareCannotNameTheAppsOwnFiles() throws Exception {
        File own = CaptureProvider.file(app());
        String provider = CaptureProvider.uri(app()).getAuthority() + "/capture.jpg";
        String[] addresses = {
            "file://" + own, "content://" + provider, "content://0@" + provider, "content://0%40" + provider,
        };
        for (String address : addresses) {
            open(share(Phone.serve(Uri.parse(address), "leaf-blight.jpg")));
            assertShows(UNREADABLE);
        }
    }

    @Test
    public void aPhoneWithoutACameraAppIsToldSo() throws Exception {
        open(new Intent());
        shadowOf(app()).checkActivities(true);
        screen.get().findViewById(R.id.camera).performClick();
        assertEquals("This phone has no camera app.", ShadowToast.getTextOfLatestToast());
    }

    @Test
    public void aPhoneWithLargePagesIsToldWhy() throws Exception {
        ShadowOs.setSysconfValue(OsConstants._SC_PAGESIZE, 16384);
        open(share("leaf-blight.jpg"));
        assertShows("cannot run its model on this phone");
        screenshot(screen.get(), "no-runtime");

        follow(R.id.speed, BenchmarkActivity.class);
        assertShows("cannot run its model on this phone");
    }

    @Test
    public void theSpeedTestKeepsItsFiguresAndSharesThem() throws Exception {
        open(new Intent());
        follow(R.id.speed, BenchmarkActivity.class);
        assertShows("ms a photo", "TensorFlow Lite 2.16.1");
        screenshot(screen.get(), "speed");
        String json = sharedText();

        rotate("+land");
        settle();

        assertEquals(json, sharedText());
        Files.writeString(Phone.OUT.resolve("bench.json"), json);
    }

    @Test
    public void theCardNamesWhatTheModelKnows() throws Exception {
        open(new Intent());
        follow(R.id.card, CardActivity.class);
        assertShows(BLIGHT, HEALTHY, RUST, "Right on", "48 × 48", "Drawn leaves.");
        screenshot(screen.get(), "card");
        shadowOf(screen.get()).clickMenuItem(android.R.id.home);
        assertTrue(screen.get().isFinishing());
    }

    @Test
    public void aSmallScreenWithLargeTypeStillShowsTheAnswer() throws Exception {
        RuntimeEnvironment.setQualifiers("w320dp-h533dp-hdpi");
        RuntimeEnvironment.setFontScale(1.3f);
        open(share("leaf-blight.jpg"));
        View verdict = screen.get().findViewById(R.id.verdict);
        Rect visible = new Rect();
        verdict.getGlobalVisibleRect(visible);
        assertEquals(verdict.getHeight(), visible.height());
        screenshot(screen.get(), "small");
    }

    private void open(Intent intent) throws Exception {
        screen = Robolectric.buildActivity(MainActivity.class, intent).setup();
        settle();
    }

    private void follow(int link, Class<? extends Activity> page) throws Exception {
        Intent intent = press(screen.get(), link).intent;
        assertEquals(page.getName(), intent.getComponent().getClassName());
        screen = Robolectric.buildActivity(page, intent).setup();
        settle();
    }

    /** The main screen for a familiar photo with these probabilities. */
    private void restore(float... probabilities) throws Exception {
        byte[] thumbnail = new PhotoFile(Phone.PHOTOS.resolve("leaf-blight.jpg").toFile()).thumbnail();
        Plant.Photo photo = new Plant.Photo(thumbnail, new Answer(probabilities, 1));
        Bundle saved = new Bundle();
        saved.putSerializable("plant", new Plant(List.of(photo), 0, 0, false));
        screen = Robolectric.buildActivity(MainActivity.class).setup(saved);
    }

    private void pick(int button, String... photos) throws Exception {
        Intent picked = new Intent().setData(inGallery(photos[0]));
        if (photos.length > 1) {
            picked.setClipData(ClipData.newRawUri("", picked.getData()));
            picked.getClipData().addItem(new ClipData.Item(inGallery(photos[1])));
        }
        reply(press(screen.get(), button), Activity.RESULT_OK, picked);
    }

    private void reply(IntentForResult request, int result, Intent data) throws Exception {
        ((MainActivity) screen.get()).onActivityResult(request.requestCode, result, data);
        settle();
    }

    private void rotate(String qualifier) {
        RuntimeEnvironment.setQualifiers(qualifier);
        screen.configurationChange();
        screen.visible();
    }

    private String sharedText() {
        Intent share = press(screen.get(), R.id.share).intent.getParcelableExtra(Intent.EXTRA_INTENT);
        return share.getStringExtra(Intent.EXTRA_TEXT);
    }

    private int photoCount() {
        return screen.get().<ViewGroup>findViewById(R.id.photos).getChildCount();
    }

    private static Bundle parcelled(Bundle bundle) {
        Parcel parcel = Parcel.obtain();
        parcel.writeBundle(bundle);
        parcel.setDataPosition(0);
        return parcel.readBundle(Plant.class.getClassLoader());
    }

    private void assertShows(String... texts) {
        String shown = String.join("\n", Phone.texts(screen.get()));
        for (String text : texts) assertTrue(text + " is not in:\n" + shown, shown.contains(text));
    }

    private void assertHides(String... texts) {
        String shown = String.join("\n", Phone.texts(screen.get()));
        for (String text : texts) assertFalse(text + " is in:\n" + shown, shown.contains(text));
    }
}
