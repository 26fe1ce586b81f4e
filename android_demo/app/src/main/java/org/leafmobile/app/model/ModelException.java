package org.leafmobile.app.model;

/** The model cannot be opened. */
public final class ModelException extends Exception {
    private static final long serialVersionUID = 1;

    /** The key of the sentence that tells the user why. */
    public final String word;

    private ModelException(String word) {
        super(word);
        this.word = word;
    }

    public static ModelException damaged() {
        return new ModelException("damaged_model");
    }

    /** This phone cannot load the runtime's library, or the runtime cannot load the model. */
    public static ModelException noRuntime() {
        return new ModelException("no_runtime");
    }
}
