package org.leafmobile.app.ui;

import android.content.res.Resources;
import android.graphics.BitmapFactory;
import android.text.TextUtils;
import android.view.View;
import android.view.ViewGroup;
import android.widget.ImageView;
import android.widget.ProgressBar;
import java.util.ArrayList;
import java.util.List;
import org.leafmobile.app.R;
import org.leafmobile.app.model.Card;
import org.leafmobile.app.model.Diagnosis;

/** Draws a plant into the main layout. */
final class PlantScreen implements Background.Screen<Plant> {
    private static final int MOST_GUESSES = 3;
    private static final int MOST_IN_A_ROW = 3;
    private static final float LEAST_WORTH_SHOWING = 0.01f;

    private final Views views;
    private final Resources words;
    private final Card card;

    PlantScreen(View root, Card card) {
        views = new Views(root);
        words = root.getResources();
        this.card = card;
    }

    @Override
    public void show(Plant plant, boolean busy) {
        boolean answered = !busy && !plant.photos.isEmpty();
        views.showIf(R.id.welcome, !busy && !answered && !plant.runtimeFailed);
        views.showIf(R.id.busy, busy);
        views.showIf(R.id.result, answered);
        views.showIf(R.id.links, !busy);
        views.showIf(R.id.sources, !busy);
        views.text(R.id.problem, busy ? "" : problems(plant));
        views.text(R.id.camera, words.getString(R.string.take_photo));
        if (!answered) return;

        Diagnosis diagnosis = new Diagnosis(card, plant.answers());
        showVerdict(diagnosis, plant.photos.size());
        showGuesses(diagnosis);
        showPhotos(plant.photos, diagnosis);
        views.text(R.id.camera, words.getString(diagnosis.sure ? R.string.next_plant : R.string.start_again));
        views.showIf(R.id.advice, !diagnosis.sure);
        views.showIf(R.id.add, plant.photos.size() < Plant.MOST_PHOTOS);
    }

    private String problems(Plant plant) {
        List<String> problems = new ArrayList<>();
        if (plant.runtimeFailed) problems.add(words.getString(R.string.no_runtime));
        if (plant.unreadable > 0) {
            problems.add(words.getQuantityString(R.plurals.unreadable, plant.unreadable, plant.unreadable));
        }
        if (plant.surplus > 0) problems.add(words.getString(R.string.too_many, Plant.MOST_PHOTOS));
        return TextUtils.join("\n", problems);
    }

    private void showVerdict(Diagnosis diagnosis, int photos) {
        Diagnosis.Guess best = diagnosis.guesses.get(0);
        views.get(R.id.verdict).setActivated(diagnosis.sure);
        if (diagnosis.sure) {
            views.text(R.id.answer, Wording.label(best.label));
            views.text(R.id.reason, words.getString(R.string.confidence, Wording.percent(best.probability)));
        } else {
            String unfamiliar = words.getQuantityString(R.plurals.unfamiliar, photos);
            views.text(R.id.answer, words.getString(R.string.not_sure));
            views.text(R.id.reason, diagnosis.familiar ? words.getString(R.string.undecided) : unfamiliar);
        }
    }

    /** Guesses about a photo unlike any that the model has seen mean nothing, so it shows none. */
    private void showGuesses(Diagnosis diagnosis) {
        ViewGroup list = views.emptied(R.id.guesses);
        int end = Math.min(MOST_GUESSES, diagnosis.guesses.size());
        for (Diagnosis.Guess guess : diagnosis.guesses.subList(diagnosis.sure ? 1 : 0, end)) {
            if (!diagnosis.familiar || guess.probability < LEAST_WORTH_SHOWING) break;
            Views row = Views.append(list, R.layout.guess);
            row.text(R.id.label, Wording.label(guess.label));
            row.text(R.id.percent, Wording.percent(guess.probability));
            row.<ProgressBar>get(R.id.bar).setProgress(Math.round(100 * guess.probability));
        }
        String title = words.getString(diagnosis.sure ? R.string.runners_up : R.string.closest);
        views.text(R.id.guesses_title, list.getChildCount() > 0 ? title : "");
    }

    private void showPhotos(List<Plant.Photo> photos, Diagnosis diagnosis) {
        ViewGroup[] rows = {views.emptied(R.id.photos), views.emptied(R.id.more_photos)};
        int inFirstRow = photos.size() <= MOST_IN_A_ROW ? photos.size() : (photos.size() + 1) / 2;
        boolean someLeftOut = diagnosis.photosUsed < photos.size();
        for (int i = 0; i < photos.size(); i++) {
            Plant.Photo photo = photos.get(i);
            Views tile = Views.append(rows[i / inFirstRow], R.layout.thumbnail);
            ImageView picture = tile.get(R.id.picture);
            picture.setImageBitmap(BitmapFactory.decodeByteArray(photo.thumbnail, 0, photo.thumbnail.length));
            picture.setContentDescription(words.getString(R.string.photo_number, i + 1));
            tile.showIf(R.id.left_out, someLeftOut && !photo.answer.isFamiliar(card));
        }
        String several = words.getString(R.string.photos_of_one_plant, photos.size());
        views.text(R.id.photo_count, photos.size() > 1 ? several : "");
    }
}
