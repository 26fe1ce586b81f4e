package org.leafmobile.app.ui;

import android.content.Context;
import android.graphics.drawable.Drawable;
import android.util.AttributeSet;
import android.widget.LinearLayout;
import android.widget.TextView;

/** Buttons side by side, or one above the other where a large font or a long word needs the width. */
public final class ButtonRow extends LinearLayout {
    private static final int GAP_DP = 10;

    private final int gap;

    public ButtonRow(Context context, AttributeSet attributes) {
        super(context, attributes);
        gap = Math.round(GAP_DP * getResources().getDisplayMetrics().density);
    }

    @Override
    protected void onFinishInflate() {
        super.onFinishInflate();
        arrange(false);
    }

    @Override
    protected void onMeasure(int widthSpec, int heightSpec) {
        int gaps = (getChildCount() - 1) * gap;
        int room = MeasureSpec.getSize(widthSpec) - getPaddingLeft() - getPaddingRight() - gaps;
        boolean stacked = false;
        for (int i = 0; i < getChildCount(); i++) stacked |= leastWidth(button(i)) > room / getChildCount();
        if (stacked != (getOrientation() == VERTICAL)) arrange(stacked);
        super.onMeasure(widthSpec, heightSpec);
    }

    private void arrange(boolean stacked) {
        setOrientation(stacked ? VERTICAL : HORIZONTAL);
        for (int i = 0; i < getChildCount(); i++) {
            TextView button = button(i);
            LayoutParams size = stacked
                    ? new LayoutParams(LayoutParams.MATCH_PARENT, LayoutParams.WRAP_CONTENT)
                    : new LayoutParams(0, LayoutParams.MATCH_PARENT, 1);
            // A margin, since Android 8 misplaces dividers from right to left.
            if (i > 0 && stacked) size.topMargin = gap;
            if (i > 0 && !stacked) size.setMarginStart(gap);
            button.setLayoutParams(size);
            // Side by side, an icon is above its text to save width. Stacked, it is beside it to save height.
            Drawable[] icons = button.getCompoundDrawablesRelative();
            Drawable icon = icons[0] != null ? icons[0] : icons[1];
            button.setCompoundDrawablesRelative(stacked ? icon : null, stacked ? null : icon, null, null);
        }
    }

    private TextView button(int index) {
        return (TextView) getChildAt(index);
    }

    private static float leastWidth(TextView button) {
        float longest = 0;
        for (String word : button.getText().toString().split(" ")) {
            longest = Math.max(longest, button.getPaint().measureText(word));
        }
        return longest + button.getPaddingLeft() + button.getPaddingRight();
    }
}
