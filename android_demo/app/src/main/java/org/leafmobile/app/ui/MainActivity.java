package org.leafmobile.app.ui;

import android.content.ActivityNotFoundException;
import android.content.Intent;
import android.os.Bundle;
import android.view.View;
import android.widget.Toast;
import java.util.List;
import org.leafmobile.app.R;
import org.leafmobile.app.photo.PhotoIntents;
import org.leafmobile.app.photo.PhotoSource;

/** Gets photos from the camera, the gallery or a share, and has them examined. */
public final class MainActivity extends LocalizedActivity implements View.OnClickListener {
    private static final String SAVED_PLANT = "plant";
    // A request code says all that its result needs, so that it outlives the process.
    private static final int GALLERY = 0;
    private static final int CAMERA = 1;
    private static final int SAME_PLANT = 2;

    private PlantScreen screen;
    private Background<Plant> plant;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        Views views = setLayout(R.layout.main, language.appName);
        views.onClick(this, R.id.camera, R.id.gallery, R.id.add_camera, R.id.add_gallery, R.id.save);
        views.onClick(this, R.id.wrong, R.id.language, R.id.crop, R.id.history, R.id.card, R.id.speed);
        screen = new PlantScreen(views, app, language);
        plant = Background.of(this, saved == null ? Plant.NONE : (Plant) saved.getSerializable(SAVED_PLANT));
        if (saved != null) return;
        PhotoIntents.discardCapture(this); // left if the app was closed while the camera was open
        examine(Plant.NONE, PhotoIntents.shared(getIntent()));
    }

    /** Draws anew each time, since another screen may have changed the crop or saved the plant. */
    @Override
    protected void onResume() {
        super.onResume();
        plant.attach(screen);
    }

    @Override
    protected void onNewIntent(Intent intent) {
        super.onNewIntent(intent);
        examine(Plant.NONE, PhotoIntents.shared(intent));
    }

    @Override
    public void onClick(View button) {
        int id = button.getId();
        if (id == R.id.camera) ask(CAMERA);
        if (id == R.id.gallery) ask(GALLERY);
        if (id == R.id.add_camera) ask(CAMERA | SAME_PLANT);
        if (id == R.id.add_gallery) ask(GALLERY | SAME_PLANT);
        if (id == R.id.save) startActivity(EntryActivity.forPlant(app, plant.state(), false));
        if (id == R.id.wrong) startActivity(EntryActivity.forPlant(app, plant.state(), true));
        if (id == R.id.language) startActivity(new Intent(this, LanguageActivity.class));
        if (id == R.id.crop) startActivity(new Intent(this, CropActivity.class));
        if (id == R.id.history) startActivity(new Intent(this, HistoryActivity.class));
        if (id == R.id.card) startActivity(new Intent(this, CardActivity.class));
        if (id == R.id.speed) startActivity(new Intent(this, BenchmarkActivity.class));
    }

    @Override
    protected void onActivityResult(int request, int result, Intent data) {
        Plant earlier = (request & SAME_PLANT) != 0 ? plant.state() : Plant.NONE;
        if ((request & CAMERA) != 0) {
            examine(earlier, PhotoIntents.captured(this, result == RESULT_OK));
        } else if (result == RESULT_OK && data != null) {
            examine(earlier, PhotoIntents.picked(data));
        }
    }

    @Override
    public Object onRetainNonConfigurationInstance() {
        return plant;
    }

    @Override
    protected void onSaveInstanceState(Bundle saved) {
        super.onSaveInstanceState(saved);
        saved.putSerializable(SAVED_PLANT, plant.state());
    }

    @Override
    protected void onDestroy() {
        plant.attach(null);
        super.onDestroy();
    }

    private void ask(int request) {
        boolean camera = (request & CAMERA) != 0;
        try {
            startActivityForResult(camera ? PhotoIntents.camera(this) : PhotoIntents.gallery(), request);
        } catch (ActivityNotFoundException error) {
            String problem = language.word(camera ? "no_camera" : "no_gallery");
            Toast.makeText(this, problem, Toast.LENGTH_LONG).show();
        }
    }

    private void examine(Plant earlier, List<PhotoSource> sources) {
        if (!sources.isEmpty()) plant.run(earlier, new Examination(app, earlier, sources));
    }
}
