package org.leafmobile.app.ui;

import android.view.LayoutInflater;
import android.view.View;
import android.view.ViewGroup;
import android.widget.TextView;

/** The views of one layout, by their ids. */
final class Views {
    private final View root;

    Views(View root) {
        this.root = root;
    }

    static Views append(ViewGroup parent, int layout) {
        View child = LayoutInflater.from(parent.getContext()).inflate(layout, parent, false);
        parent.addView(child);
        return new Views(child);
    }

    <T extends View> T get(int id) {
        return root.findViewById(id);
    }

    ViewGroup emptied(int id) {
        ViewGroup group = get(id);
        group.removeAllViews();
        return group;
    }

    void showIf(int id, boolean shown) {
        get(id).setVisibility(shown ? View.VISIBLE : View.GONE);
    }

    /** An empty text takes no room. */
    void text(int id, String text) {
        this.<TextView>get(id).setText(text);
        showIf(id, !text.isEmpty());
    }
}
