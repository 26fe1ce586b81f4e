package org.leafmobile.app.ui;

import android.content.Context;
import android.content.Intent;
import android.os.Bundle;
import java.util.ArrayList;
import java.util.List;
import org.leafmobile.app.model.Card;

/** Asks for a plant's right class. The result's label is empty for "something else". */
public final class LabelActivity extends ChoiceActivity {
    static final String LABEL = "label";

    static Intent intent(Context context, String guess) {
        return new Intent(context, LabelActivity.class).putExtra(LABEL, guess);
    }

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        List<String> likely = sameCropAs(getIntent().getStringExtra(LABEL), app.card());
        List<String> others = new ArrayList<>(app.card().labels);
        others.removeAll(likely);
        for (String label : likely) offer(label, language.label(label));
        offer("", language.word("something_else"));
        for (String label : others) offer(label, language.label(label));
        showChoices("what_is_it", null);
    }

    @Override
    void choose(String label) {
        setResult(RESULT_OK, new Intent().putExtra(LABEL, label));
    }

    /** All labels, where the guess is in no crop. */
    private static List<String> sameCropAs(String guess, Card card) {
        for (int[] crop : card.crops.values()) {
            List<String> labels = new ArrayList<>();
            for (int index : crop) labels.add(card.labels.get(index));
            if (labels.contains(guess)) return labels;
        }
        return card.labels;
    }
}
