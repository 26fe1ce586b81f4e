package org.leafmobile.app.ui;

import android.graphics.BitmapFactory;
import android.util.DisplayMetrics;
import android.util.TypedValue;
import android.view.LayoutInflater;
import android.view.View;
import android.view.ViewGroup;
import android.widget.ImageView;
import android.widget.TextView;
import org.leafmobile.app.text.Language;

/** The views of one layout, by their ids. In a layout, a view's tag is the key of its sentence. */
final class Views {
    private static final int LARGEST_TEXT_DP = 40;
    private static final int BODY_TEXT_SP = 20;

    final View root;
    private final Language language;

    Views(View root, Language language) {
        this.root = root;
        this.language = language;
        localize(root);
    }

    /** The other views of a window inherit this. */
    static void setDirection(View view, Language language) {
        view.setLayoutDirection(language.rightToLeft ? View.LAYOUT_DIRECTION_RTL : View.LAYOUT_DIRECTION_LTR);
        // A right-to-left sentence may well begin with a product's Latin name.
        view.setTextDirection(
                language.rightToLeft ? View.TEXT_DIRECTION_ANY_RTL : View.TEXT_DIRECTION_FIRST_STRONG);
    }

    /** A layout that is made for `parent`, and is not yet in it. */
    Views inflate(ViewGroup parent, int layout) {
        return new Views(LayoutInflater.from(root.getContext()).inflate(layout, parent, false), language);
    }

    /** For a list's adapter. */
    Views row(View recycled, ViewGroup list, int layout) {
        return recycled == null ? inflate(list, layout) : new Views(recycled, language);
    }

    Views append(int parentId, int layout) {
        ViewGroup parent = get(parentId);
        Views child = inflate(parent, layout);
        parent.addView(child.root);
        return child;
    }

    <T extends View> T get(int id) {
        return root.findViewById(id);
    }

    void empty(int id) {
        this.<ViewGroup>get(id).removeAllViews();
    }

    void onClick(View.OnClickListener listener, int... ids) {
        for (int id : ids) get(id).setOnClickListener(listener);
    }

    void showIf(int id, boolean shown) {
        get(id).setVisibility(shown ? View.VISIBLE : View.GONE);
    }

    /** An empty text takes no room. */
    void text(int id, String text) {
        this.<TextView>get(id).setText(text);
        showIf(id, !text.isEmpty());
    }

    void picture(int id, byte[] jpeg) {
        this.<ImageView>get(id).setImageBitmap(BitmapFactory.decodeByteArray(jpeg, 0, jpeg.length));
    }

    private void localize(View view) {
        String sentence = view.getTag() instanceof String ? language.word((String) view.getTag()) : null;
        if (view instanceof TextView) {
            TextView text = (TextView) view;
            text.setTextLocale(language.locale);
            limitSize(text);
            if (sentence != null) text.setText(sentence);
        } else if (sentence != null) {
            view.setContentDescription(sentence);
        }
        if (view instanceof ViewGroup) {
            ViewGroup group = (ViewGroup) view;
            for (int i = 0; i < group.getChildCount(); i++) localize(group.getChildAt(i));
        }
    }

    /** Before Android 14, a large font setting grows headlines until one word no longer fits a line. */
    private static void limitSize(TextView text) {
        DisplayMetrics screen = text.getResources().getDisplayMetrics();
        float body = TypedValue.applyDimension(TypedValue.COMPLEX_UNIT_SP, BODY_TEXT_SP, screen);
        float largest = Math.max(body, LARGEST_TEXT_DP * screen.density);
        if (text.getTextSize() > largest) text.setTextSize(TypedValue.COMPLEX_UNIT_PX, largest);
    }
}
