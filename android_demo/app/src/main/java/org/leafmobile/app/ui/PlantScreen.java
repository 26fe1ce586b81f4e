package org.leafmobile.app.ui;

import android.text.TextUtils;
import android.widget.ProgressBar;
import java.util.ArrayList;
import java.util.List;
import org.leafmobile.app.R;
import org.leafmobile.app.history.Entry;
import org.leafmobile.app.model.Diagnosis;
import org.leafmobile.app.model.Diagnosis.Doubt;
import org.leafmobile.app.text.Language;

/** Draws a plant into the main layout. */
final class PlantScreen implements Background.Screen<Plant> {
    private static final int MOST_GUESSES = 3;
    private static final int MOST_IN_A_ROW = 3;
    private static final float LEAST_WORTH_SHOWING = 0.01f;

    private final Views views;
    private final LeafApp app;
    private final Language language;

    PlantScreen(Views views, LeafApp app, Language language) {
        this.views = views;
        this.app = app;
        this.language = language;
        views.text(R.id.name, language.appName);
        views.showIf(R.id.language, app.languages().all.size() > 1);
        views.get(R.id.add_camera).setContentDescription(language.word("add_camera_spoken"));
        views.get(R.id.add_gallery).setContentDescription(language.word("add_gallery_spoken"));
    }

    @Override
    public void show(Plant plant, boolean busy) {
        boolean answered = !busy && !plant.photos.isEmpty();
        views.showIf(R.id.welcome, !busy && !answered && plant.modelProblem == null);
        views.showIf(R.id.busy, busy);
        views.showIf(R.id.result, answered);
        views.showIf(R.id.links, !busy);
        views.showIf(R.id.sources, !busy);
        views.text(R.id.crop, busy || !app.offersCrops() ? "" : cropButton());
        views.text(R.id.problem, busy ? "" : problems(plant));
        views.text(R.id.camera, language.word("take_photo"));
        if (!answered) return;

        Diagnosis diagnosis = plant.diagnose(app);
        showVerdict(diagnosis);
        showGuesses(diagnosis);
        showPhotos(plant.photos, diagnosis);
        views.text(R.id.camera, language.word(diagnosis.sure() ? "next_plant" : "start_again"));
        views.text(R.id.wrong, language.word(diagnosis.sure() ? "wrong" : "what_is_it"));
        Entry saved = app.history().find(plant.id);
        views.showIf(R.id.saved, saved != null && saved.photoCount() == plant.photos.size());
        views.showIf(R.id.retake, !diagnosis.sure());
        views.showIf(R.id.add, plant.photos.size() < Plant.MOST_PHOTOS);
    }

    /** Into the advice layout. An empty label, like one that has no advice, hides it. */
    static void showAdvice(Views views, Language language, String label) {
        views.text(R.id.advice_text, language.advice(label));
        views.showIf(R.id.advice, !language.advice(label).isEmpty());
    }

    private String cropButton() {
        if (app.crop().isEmpty()) return language.word("choose_crop");
        return language.word("crop_chosen", "crop", language.crop(app.crop()));
    }

    private String problems(Plant plant) {
        List<String> problems = new ArrayList<>();
        if (plant.modelProblem != null) problems.add(language.word(plant.modelProblem));
        String unreadable = plant.unreadable == 1 ? "unreadable" : "unreadable_several";
        if (plant.unreadable > 0) problems.add(language.word(unreadable, "count", plant.unreadable));
        if (plant.surplus > 0) problems.add(language.word("too_many", "count", Plant.MOST_PHOTOS));
        return TextUtils.join("\n", problems);
    }

    private void showVerdict(Diagnosis diagnosis) {
        Diagnosis.Guess best = diagnosis.guesses.get(0);
        views.get(R.id.verdict).setActivated(diagnosis.sure());
        views.text(R.id.answer, diagnosis.sure() ? language.label(best.label) : language.word("not_sure"));
        views.text(R.id.reason, reason(diagnosis.doubt, best));
        showAdvice(views, language, diagnosis.sure() ? best.label : "");
    }

    private String reason(Doubt doubt, Diagnosis.Guess best) {
        if (doubt == Doubt.UNFAMILIAR) return language.word("unfamiliar");
        if (doubt == Doubt.OTHER_CROP) return language.word("other_crop", "crop", language.crop(app.crop()));
        if (doubt == Doubt.TORN) return language.word("undecided");
        return language.word("confidence", "percent", language.percent(best.probability));
    }

    /** Guesses mean nothing for an unfamiliar photo or one of another crop, so those get none. */
    private void showGuesses(Diagnosis diagnosis) {
        views.empty(R.id.guesses);
        views.text(R.id.guesses_title, "");
        if (!diagnosis.sure() && diagnosis.doubt != Doubt.TORN) return;
        int end = Math.min(MOST_GUESSES, diagnosis.guesses.size());
        for (Diagnosis.Guess guess : diagnosis.guesses.subList(diagnosis.sure() ? 1 : 0, end)) {
            if (guess.probability < LEAST_WORTH_SHOWING) break;
            views.text(R.id.guesses_title, language.word(diagnosis.sure() ? "runners_up" : "closest"));
            Views row = views.append(R.id.guesses, R.layout.guess);
            row.text(R.id.label, language.label(guess.label));
            row.text(R.id.percent, language.percent(guess.probability));
            row.<ProgressBar>get(R.id.bar).setProgress(Math.round(100 * guess.probability));
        }
    }

    private void showPhotos(List<Plant.Photo> photos, Diagnosis diagnosis) {
        views.empty(R.id.photos);
        views.empty(R.id.more_photos);
        int inFirstRow = photos.size() <= MOST_IN_A_ROW ? photos.size() : (photos.size() + 1) / 2;
        boolean someLeftOut = false;
        for (int i = 0; i < photos.size(); i++) {
            Views tile = views.append(i < inFirstRow ? R.id.photos : R.id.more_photos, R.layout.thumbnail);
            tile.picture(R.id.picture, photos.get(i).thumbnail);
            tile.get(R.id.picture).setContentDescription(language.word("photo_number", "number", i + 1));
            tile.showIf(R.id.cross, !diagnosis.used[i]);
            someLeftOut |= !diagnosis.used[i];
        }
        views.showIf(R.id.left_out, someLeftOut);
        String several = language.word("photos_of_one_plant", "count", photos.size());
        views.text(R.id.photo_count, photos.size() > 1 ? several : "");
    }
}
