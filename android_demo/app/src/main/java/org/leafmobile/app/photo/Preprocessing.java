package org.leafmobile.app.photo;

import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** How a photo becomes the model's input. `fit_to_input` in leafmobile/imaging/pixels.py is the reference. */
public final class Preprocessing {
    public final int width;
    public final int height;
    private final Resizer.Filter filter;
    /** The height and width that the photo covers before its centre is cut out. Null to stretch it whole. */
    private final int[] resizeTo;

    /** From the card's record. Its mean and standard deviation are applied inside the model. */
    public Preprocessing(JSONObject json) throws JSONException {
        width = json.getInt("width");
        height = json.getInt("height");
        boolean bicubic = json.getString("interpolation").equals("bicubic");
        filter = bicubic ? Resizer.Filter.BICUBIC : Resizer.Filter.BILINEAR;
        JSONArray cover = json.optJSONArray("resize_to");
        resizeTo = cover == null ? null : new int[] {cover.getInt(0), cover.getInt(1)};
    }

    /**
     * Rows of colours, as 0xRRGGBB. The full size is the upright photo's before the decoder reduced it, since
     * a halved side is rounded, and could move the crop by a pixel.
     */
    public int[] apply(Rows photo, int fullWidth, int fullHeight) {
        long scaledWidth = width;
        long scaledHeight = height;
        if (resizeTo != null) {
            scaledHeight = Math.max(resizeTo[0], (long) fullHeight * resizeTo[1] / fullWidth);
            scaledWidth = Math.max(resizeTo[1], (long) fullWidth * resizeTo[0] / fullHeight);
        }
        Resizer.Axis across = centre(photo.width(), scaledWidth, width);
        return Resizer.resize(photo, across, centre(photo.height(), scaledHeight, height));
    }

    /** The middle `size` pixels of a side of `length`, once that is scaled to `scaled`. */
    private Resizer.Axis centre(int length, long scaled, int size) {
        double start = Math.rint((scaled - size) / 2.0);
        float from = (float) (start * length / scaled);
        float to = (float) ((start + size) * length / scaled);
        return new Resizer.Axis(filter, length, from, to, size);
    }
}
