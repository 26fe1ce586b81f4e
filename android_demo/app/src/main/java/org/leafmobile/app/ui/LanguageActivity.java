package org.leafmobile.app.ui;

import android.os.Bundle;
import org.leafmobile.app.text.Language;

/** Lists each language under its own name, which its readers find whatever the app is set to. */
public final class LanguageActivity extends ChoiceActivity {
    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        for (Language each : app.languages().all) offer(each.tag, each.ownName());
        showChoices("language", language.tag);
    }

    @Override
    void choose(String tag) {
        app.chooseLanguage(tag);
    }
}
