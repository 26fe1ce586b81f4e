package org.leafmobile.app.ui;

import android.app.Activity;
import android.os.Bundle;
import org.leafmobile.app.text.Language;

/** A screen in the user's language, which need not be the phone's. */
abstract class LocalizedActivity extends Activity {
    LeafApp app;
    Language language;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        app = LeafApp.of(this);
        language = app.language();
        Views.setDirection(getWindow().getDecorView(), language);
    }

    @Override
    protected void onResume() {
        super.onResume();
        if (app.language() != language) recreate();
    }

    Views setLayout(int layout, String title) {
        setTitle(title);
        setContentView(layout);
        return new Views(findViewById(android.R.id.content), language);
    }
}
