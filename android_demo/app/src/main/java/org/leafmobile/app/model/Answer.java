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
}
