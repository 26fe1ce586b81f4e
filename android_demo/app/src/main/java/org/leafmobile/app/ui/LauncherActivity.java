package org.leafmobile.app.ui;

import android.app.Activity;
import android.content.Intent;
import android.os.Bundle;

/**
 * What the app's icon opens. It closes at once, which leaves an open app as it was. Opening the main screen,
 * which is singleTask, would close every screen above that, and with it a correction that is not saved.
 */
public final class LauncherActivity extends Activity {
    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        if (isTaskRoot()) startActivity(new Intent(this, MainActivity.class));
        finish();
    }
}
