package org.leafmobile.app.model;

import java.io.Serializable;

/** What the model says about one photo. */
public final class Answer implements Serializable {
    private static final long serialVersionUID = 1;

    /** One for each of the card's labels. */
    public final float[] probabilities;
    /** Higher is more like the training photos. */
    public final float familiarity;

    public Answer(float[] probabilities, float familiarity) {
        this.probabilities = probabilities;
        this.familiarity = familiarity;
    }

    public boolean isFamiliar(Card card) {
        return familiarity >= card.neededFamiliarity;
    }

    boolean isSureOfAnother(int label, Card card) {
        int likeliest = 0;
        for (int other = 1; other < probabilities.length; other++) {
            if (probabilities[other] > probabilities[likeliest]) likeliest = other;
        }
        return likeliest != label && isFamiliar(card) && probabilities[likeliest] >= card.neededConfidence;
    }
}
