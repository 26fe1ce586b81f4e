package org.leafmobile.app.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One answer for the photos of one plant, by the rule of `leafmobile predict --together`. */
public final class Diagnosis {
    /** Every label, the likeliest first. */
    public final List<Guess> guesses = new ArrayList<>();
    /** Whether at least half of the photos are like the training photos. */
    public final boolean familiar;
    public final boolean sure;
    /** How many photos the guesses come from: the familiar ones, or all if none is. */
    public final int photosUsed;

    public Diagnosis(Card card, List<Answer> answers) {
        List<Answer> used = new ArrayList<>();
        for (Answer answer : answers) {
            if (answer.isFamiliar(card)) used.add(answer);
        }
        familiar = 2 * used.size() >= answers.size();
        if (used.isEmpty()) used = answers;
        photosUsed = used.size();

        for (int label = 0; label < card.labels.size(); label++) {
            float sum = 0;
            for (Answer answer : used) sum += answer.probabilities[label];
            guesses.add(new Guess(card.labels.get(label), sum / photosUsed));
        }
        Collections.sort(guesses); // stable, so a tie goes to the first label
        Guess best = guesses.get(0);
        // Clean leaves must not outvote a sick one: that is how an early infection looks.
        boolean disputed = false;
        for (Answer answer : used) disputed |= answer.isSureOfAnother(card.labels.indexOf(best.label), card);
        sure = familiar && !disputed && best.probability >= card.neededConfidence;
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
