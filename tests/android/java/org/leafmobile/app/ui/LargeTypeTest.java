package org.leafmobile.app.ui;

import static org.junit.Assert.assertEquals;

import android.content.Intent;
import android.text.Layout;
import android.view.View;
import android.view.ViewGroup;
import android.widget.EditText;
import android.widget.ListView;
import android.widget.ScrollView;
import android.widget.TextView;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;
import org.leafmobile.app.R;
import org.leafmobile.app.text.Language;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.shadows.ShadowAlertDialog;

/** Every screen in every language, on the smallest common phone, at twice the font size. */
public final class LargeTypeTest extends Phone {
    private static final List<String> PICTURED = List.of("en", "ar", "sw");

    private final List<String> faults = new ArrayList<>();

    @Test
    public void nothingIsCutOff() throws Exception {
        RuntimeEnvironment.setQualifiers("w320dp-h533dp-mdpi");
        RuntimeEnvironment.setFontScale(2);
        for (Language language : app().languages().all) {
            app().chooseLanguage(language.tag);
            open(new Intent());
            inspect("welcome");
            visit(R.id.language, "languages");
            visit(R.id.crop, "crops");
            visit(R.id.card, "card");
            visit(R.id.speed, "speed");
            restore(0.4f, 0.25f, 0.35f);
            inspect("torn");
            open(share("leaf-blight.jpg", "leaf-none.jpg", "bad-text.jpg"));
            inspect("answer");
            tap(R.id.wrong);
            inspect("labels");
            tapRow(0);
            screen.get().<EditText>findViewById(R.id.note).setText("By the well");
            inspect("entry");
            tap(R.id.save);
            tap(R.id.history);
            inspect("history");
            tap(R.id.delete_all);
            View dialog = ShadowAlertDialog.getLatestAlertDialog().getWindow().getDecorView();
            if (isPictured()) screenshot(dialog, name("delete"));
        }
        assertEquals("", String.join("\n", faults));
    }

    private void visit(int link, String page) throws Exception {
        tap(link);
        inspect(page);
        tap(R.id.back);
    }

    private void inspect(String page) throws Exception {
        settle();
        for (TextView view : textViews()) {
            if (isCutOff(view)) faults.add(name(page) + ": " + view.getText());
            View scrolling = scrollingParent(view);
            if (scrolling != null && scrolling.getHeight() < window().getHeight() / 2) {
                faults.add(name(page) + " leaves under half of the screen to scroll in");
            }
        }
        if (!isPictured()) return;
        screenshot(name(page));
        List<TextView> views = textViews();
        if (scrollingParent(views.get(1)) instanceof ScrollView scrolling) {
            screenshot(scrolling.getChildAt(0), name(page) + "-whole");
        }
    }

    private boolean isPictured() {
        return PICTURED.contains(app().language().tag);
    }

    private static String name(String page) {
        return "large-" + app().language().tag + "-" + page;
    }

    private static boolean isCutOff(TextView view) {
        Layout lines = view.getLayout();
        int height = view.getHeight() - view.getCompoundPaddingTop() - view.getCompoundPaddingBottom();
        int width = view.getWidth() - view.getCompoundPaddingLeft() - view.getCompoundPaddingRight();
        boolean cut = lines.getHeight() > height;
        for (int line = 0; line < lines.getLineCount(); line++) {
            cut |= lines.getEllipsisCount(line) > 0 || lines.getLineMax(line) > width + 1;
        }
        for (View child = view; child.getParent() instanceof ViewGroup parent; child = parent) {
            cut |= child.getLeft() < 0 || child.getRight() > parent.getWidth();
            cut |= !scrolls(parent) && (child.getTop() < 0 || child.getBottom() > parent.getHeight());
        }
        return cut;
    }

    private static View scrollingParent(View view) {
        if (!(view.getParent() instanceof View parent)) return null;
        return scrolls(parent) ? parent : scrollingParent(parent);
    }

    private static boolean scrolls(View view) {
        return view instanceof ScrollView || view instanceof ListView;
    }
}
