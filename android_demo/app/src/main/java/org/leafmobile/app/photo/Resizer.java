package org.leafmobile.app.photo;

/**
 * Stretches a picture to the same bytes as training's resize, Pillow's BILINEAR.
 *
 * <p>That is a triangle filter which widens as the picture shrinks, one direction at a time, in
 * fixed point, rounded after each. Android's own scaling looks at four pixels only, and so aliases.
 */
public final class Resizer {
    private static final int FRACTION_BITS = 22;

    private Resizer() {}

    /** Rows of colours, as 0xRRGGBB. */
    public static int[] resize(Rows picture, int width, int height) {
        // Pillow 13 shortens a tall picture first, and the order shows in the rounding.
        boolean tall = picture.height() - height > 2 * Math.max(0, picture.width() - width);
        return acrossThenDown(tall ? shortened(picture, height) : picture, width, height);
    }

    private static Rows shortened(Rows picture, int height) {
        int[] colours = acrossThenDown(picture, picture.width(), height);
        return new Rows() {
            @Override
            public int width() {
                return picture.width();
            }

            @Override
            public int height() {
                return height;
            }

            @Override
            public void read(int y, int[] row) {
                System.arraycopy(colours, y * width(), row, 0, width());
            }
        };
    }

    private static int[] acrossThenDown(Rows picture, int width, int height) {
        Window[] across = windows(picture.width(), width);
        Window[] down = windows(picture.height(), height);
        int[] row = new int[picture.width()];
        int[] narrowed = new int[3 * width];
        int[] sums = new int[narrowed.length * height];
        for (int y = 0; y < picture.height(); y++) {
            picture.read(y, row);
            narrow(row, across, narrowed);
            for (int outY = 0; outY < height; outY++) {
                int weight = down[outY].weightOf(y);
                if (weight == 0) continue;
                int start = outY * narrowed.length;
                for (int i = 0; i < narrowed.length; i++) sums[start + i] += weight * narrowed[i];
            }
        }
        int[] colours = new int[width * height];
        for (int i = 0; i < colours.length; i++) {
            colours[i] = round(sums[3 * i]) << 16 | round(sums[3 * i + 1]) << 8 | round(sums[3 * i + 2]);
        }
        return colours;
    }

    private static void narrow(int[] row, Window[] across, int[] rgb) {
        for (int x = 0; x < across.length; x++) {
            int red = 0, green = 0, blue = 0;
            int at = across[x].first;
            for (int weight : across[x].weights) {
                int colour = row[at++];
                red += weight * (colour >> 16 & 0xFF);
                green += weight * (colour >> 8 & 0xFF);
                blue += weight * (colour & 0xFF);
            }
            rgb[3 * x] = round(red);
            rgb[3 * x + 1] = round(green);
            rgb[3 * x + 2] = round(blue);
        }
    }

    private static int round(int sum) {
        return Math.min(255, (sum + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS);
    }

    private static Window[] windows(int from, int to) {
        Window[] windows = new Window[to];
        for (int i = 0; i < to; i++) windows[i] = new Window(i, (double) from / to, from);
        return windows;
    }

    /** Along one side: the pixels that make up one new pixel, and the share of each. */
    private static final class Window {
        final int first;
        final int[] weights;

        Window(int index, double scale, int length) {
            double centre = (index + 0.5) * scale;
            double radius = Math.max(scale, 1);
            first = Math.max(0, (int) (centre - radius + 0.5));
            weights = new int[Math.min(length, (int) (centre + radius + 0.5)) - first];
            double[] heights = new double[weights.length];
            double total = 0;
            for (int i = 0; i < heights.length; i++) {
                heights[i] = Math.max(0, 1 - Math.abs((first + i - centre + 0.5) * (1 / radius)));
                total += heights[i];
            }
            for (int i = 0; i < heights.length; i++) {
                weights[i] = (int) (0.5 + heights[i] / total * (1 << FRACTION_BITS));
            }
        }

        int weightOf(int place) {
            return place < first || place >= first + weights.length ? 0 : weights[place - first];
        }
    }
}
