package org.leafmobile.app.ui;

import android.os.Bundle;

/** Asks which crop the photos show. */
public final class CropActivity extends ChoiceActivity {
    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        offer("", language.word("any_crop"));
        for (String crop : app.card().crops.keySet()) offer(crop, language.crop(crop));
        showChoices("choose_crop", app.crop());
    }

    @Override
    void choose(String crop) {
        app.chooseCrop(crop);
    }
}
