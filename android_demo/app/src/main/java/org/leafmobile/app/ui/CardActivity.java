package org.leafmobile.app.ui;

import android.os.Bundle;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.leafmobile.app.R;
import org.leafmobile.app.model.Card;

/** The model's card: how good it is, what it knows, and whom it credits. */
public final class CardActivity extends PageActivity {
    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        Card card = LeafApp.of(this).card();
        if (card.score != null) {
            String accuracy = Wording.percent(card.score.accuracy);
            section(R.string.card_accuracy, getString(R.string.card_score, accuracy, card.score.photos));
        }
        section(R.string.not_sure, getString(R.string.card_not_sure, Wording.percent(card.neededConfidence)));
        List<String> labels = new ArrayList<>();
        for (String label : card.labels) labels.add(Wording.label(label));
        section(R.string.card_labels, labels);
        section(R.string.card_privacy, getString(R.string.card_privacy_text));
        section(R.string.card_network, getString(R.string.card_shape, card.architecture, card.inputSize));
        List<String> credits = new ArrayList<>(card.credits);
        credits.add(getString(R.string.card_software));
        section(R.string.card_credits, credits);
    }

    private void section(int title, String text) {
        section(title, Collections.singletonList(text));
    }

    private void section(int title, List<String> paragraphs) {
        Views.append(page(), R.layout.heading).text(R.id.heading, getString(title));
        for (String text : paragraphs) Views.append(page(), R.layout.paragraph).text(R.id.paragraph, text);
    }
}
