package org.leafmobile.app.ui;

import android.app.Activity;
import android.os.Bundle;
import android.view.MenuItem;
import android.view.ViewGroup;
import org.leafmobile.app.R;

/** A screen below the main one: its title, a way back, and a page that scrolls. */
abstract class PageActivity extends Activity {
    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        setContentView(R.layout.page);
        setActionBar(findViewById(R.id.toolbar));
        getActionBar().setDisplayHomeAsUpEnabled(true);
    }

    @Override
    public boolean onOptionsItemSelected(MenuItem back) {
        finish();
        return true;
    }

    ViewGroup page() {
        return findViewById(R.id.page);
    }
}
