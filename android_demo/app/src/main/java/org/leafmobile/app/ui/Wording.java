package org.leafmobile.app.ui;

import java.math.RoundingMode;
import java.text.NumberFormat;

/** The model's labels and figures, as people read them. */
final class Wording {
    private Wording() {}

    /** Labels are often folder names, and a line cannot break at an underscore. */
    static String label(String label) {
        return label.replaceAll("_+", " ").trim();
    }

    /** Rounded down, so that 99.6% does not read as certainty. */
    static String percent(double share) {
        NumberFormat format = NumberFormat.getPercentInstance();
        format.setRoundingMode(RoundingMode.DOWN);
        return format.format(share + 1e-6); // a float's 0.7 is a little less than that
    }
}
