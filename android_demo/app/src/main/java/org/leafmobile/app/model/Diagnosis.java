package org.leafmobile.app.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** One answer for the photos of one plant. leafmobile/scoring/answers.py is the reference for the rule. */
public final class Diagnosis {
    public enum Doubt { UNFAMILIAR, OTHER_CROP, TORN }

    /** Every label, the likeliest first. */
    public final List<Guess> guesses = new ArrayList<>();
    /** Null for a sure answer. */
    public final Doubt doubt;
    /** For each photo, whether the guesses come from it: the accepted ones do, or all if none is. */
    public final boolean[] used;

    /** `cropName` is one of the card's crops, or empty for any. */
    public Diagnosis(Card card, List<Answer> answers, String cropName) {
        int[] crop = card.crops.get(cropName);
        used = new boolean[answers.size()];
        int familiar = 0;
        int accepted = 0;
        for (int i = 0; i < used.length; i++) {
            used[i] = answers.get(i).isAccepted(card, crop);
            if (used[i]) accepted++;
            if (answers.get(i).isFamiliar(card)) familiar++;
        }
        if (accepted == 0) Arrays.fill(used, true);

        List<float[]> photos = new ArrayList<>();
        for (int i = 0; i < used.length; i++) {
            if (used[i]) photos.add(answers.get(i).given(crop));
        }
        float[] mean = mean(photos);
        for (int i = 0; i < mean.length; i++) guesses.add(new Guess(card.labels.get(i), mean[i]));
        Collections.sort(guesses); // stable, so a tie goes to the first label

        if (2 * familiar < used.length) doubt = Doubt.UNFAMILIAR;
        else if (2 * accepted < used.length) doubt = Doubt.OTHER_CROP;
        else doubt = isTorn(mean, photos, card.confidenceThreshold) ? Doubt.TORN : null;
    }

    public boolean sure() {
        return doubt == null;
    }

    private static boolean isTorn(float[] mean, List<float[]> photos, float threshold) {
        int best = argmax(mean);
        // Clean leaves must not outvote a sick one: that is how an early infection looks.
        for (float[] photo : photos) {
            int own = argmax(photo);
            if (own != best && photo[own] >= threshold) return true;
        }
        return mean[best] < threshold;
    }

    private static float[] mean(List<float[]> photos) {
        float[] mean = new float[photos.get(0).length];
        for (int i = 0; i < mean.length; i++) {
            for (float[] photo : photos) mean[i] += photo[i];
            mean[i] /= photos.size();
        }
        return mean;
    }

    private static int argmax(float[] values) {
        int best = 0;
        for (int i = 1; i < values.length; i++) {
            if (values[i] > values[best]) best = i;
        }
        return best;
    }

    public static final class Guess implements Comparable<Guess> {
        public final String label;
        public final float probability;

        Guess(String label, float probability) {
            this.label = label;
            this.probability = probability;
        }

        @Override
        public int compareTo(Guess other) {
            return Float.compare(other.probability, probability);
        }
    }
}
