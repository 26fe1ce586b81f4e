package org.leafmobile.app.photo;

/** A picture that is read a row at a time, so that nobody needs a second copy of it. */
public interface Rows {
    int width();

    int height();

    /** Fills `colours` with 0xRRGGBB, under any top byte. It is quickest from the top down. */
    void read(int y, int[] colours);
}
