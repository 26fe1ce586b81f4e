package org.leafmobile.app.photo;

/**
 * Resizes a picture to the same bytes as Pillow, which training uses.
 *
 * <p>The filter widens as the picture shrinks. It is applied one direction at a time, in fixed point, and
 * rounded after each. Android's own scaling looks at four pixels only, and so aliases.
 */
final class Resizer {
    private static final int FRACTION_BITS = 22;

    enum Filter {
        BILINEAR(1),
        BICUBIC(2);

        final int support;

        Filter(int support) {
            this.support = support;
        }

        double at(double distance) {
            double x = Math.abs(distance);
            if (x >= support) return 0;
            if (this == BILINEAR) return 1 - x;
            // Keys' cubic, with a = -0.5.
            return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5;
        }
    }

    /** One direction of a resize: for each new pixel, the old ones that make it up. */
    static final class Axis {
        final Window[] windows;

        /** Turns the part `from` to `to` of a side of `length` into `size` pixels. Pillow uses floats. */
        Axis(Filter filter, int length, float from, float to, int size) {
            double scale = (double) (to - from) / size;
            windows = new Window[size];
            for (int i = 0; i < size; i++) {
                windows[i] = new Window(filter, from + (i + 0.5) * scale, Math.max(scale, 1), length);
            }
        }

        static Axis unchanged(int length) {
            return new Axis(Filter.BILINEAR, length, 0, length, length);
        }

        int size() {
            return windows.length;
        }
    }

    private Resizer() {}

    /** Rows of colours, as 0xRRGGBB. */
    static int[] resize(Rows picture, Axis across, Axis down) {
        // Pillow 13 shortens a tall picture first, and the order shows in the rounding.
        boolean tall = picture.height() - down.size() > 2 * Math.max(0, picture.width() - across.size());
        if (!tall) return acrossThenDown(picture, across, down);
        return acrossThenDown(shortened(picture, down), across, Axis.unchanged(down.size()));
    }

    private static Rows shortened(Rows picture, Axis down) {
        int[] colours = acrossThenDown(picture, Axis.unchanged(picture.width()), down);
        return new Rows() {
            @Override
            public int width() {
                return picture.width();
            }

            @Override
            public int height() {
                return down.size();
            }

            @Override
            public void read(int y, int[] row) {
                System.arraycopy(colours, y * width(), row, 0, width());
            }
        };
    }

    private static int[] acrossThenDown(Rows picture, Axis across, Axis down) {
        int[] row = new int[picture.width()];
        int[] narrowed = new int[3 * across.size()];
        int[] sums = new int[narrowed.length * down.size()];
        for (int y = down.windows[0].first; y < down.windows[down.size() - 1].end(); y++) {
            picture.read(y, row);
            narrow(row, across.windows, narrowed);
            for (int outY = 0; outY < down.size(); outY++) {
                int weight = down.windows[outY].weightOf(y);
                if (weight == 0) continue;
                int start = outY * narrowed.length;
                for (int i = 0; i < narrowed.length; i++) sums[start + i] += weight * narrowed[i];
            }
        }
        int[] colours = new int[across.size() * down.size()];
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
        return Math.max(0, Math.min(255, (sum + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS));
    }

    /** Along one side: the pixels that make up one new pixel, and the weight of each. */
    private static final class Window {
        final int first;
        final int[] weights;

        Window(Filter filter, double centre, double stretch, int length) {
            double radius = filter.support * stretch;
            first = Math.max(0, (int) (centre - radius + 0.5));
            weights = new int[Math.min(length, (int) (centre + radius + 0.5)) - first];
            double[] heights = new double[weights.length];
            double total = 0;
            for (int i = 0; i < heights.length; i++) {
                heights[i] = filter.at((first + i - centre + 0.5) * (1 / stretch));
                total += heights[i];
            }
            for (int i = 0; i < heights.length; i++) {
                double weight = heights[i] / total * (1 << FRACTION_BITS);
                weights[i] = (int) (weight + Math.copySign(0.5, weight));
            }
        }

        int end() {
            return first + weights.length;
        }

        int weightOf(int index) {
            return index < first || index >= end() ? 0 : weights[index - first];
        }
    }
}
