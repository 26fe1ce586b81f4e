package org.leafmobile.app.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** What the app needs from the model's card.json. */
public final class Card {
    public final String architecture;
    public final List<String> labels;
    public final int inputSize;
    public final float neededConfidence;
    public final float neededFamiliarity;
    /** On the test photos, or else on the validation photos. Null where the card has neither. */
    public final Score score;
    public final List<String> credits;

    public Card(String json) throws JSONException {
        JSONObject card = new JSONObject(json);
        architecture = card.getString("architecture");
        labels = strings(card.getJSONArray("labels"));
        inputSize = card.getInt("input_size");
        JSONObject thresholds = card.getJSONObject("thresholds");
        neededConfidence = (float) thresholds.getDouble("confidence");
        neededFamiliarity = (float) thresholds.getDouble("familiarity");
        JSONObject scores = card.getJSONObject("scores");
        JSONObject scored = scores.optJSONObject(scores.has("test") ? "test" : "val");
        score = scored == null ? null : new Score(scored);
        credits = strings(card.getJSONArray("credits"));
    }

    public static final class Score {
        public final double accuracy;
        public final int photos;

        Score(JSONObject score) throws JSONException {
            accuracy = score.getDouble("accuracy");
            photos = score.getInt("count");
        }
    }

    private static List<String> strings(JSONArray array) throws JSONException {
        List<String> strings = new ArrayList<>();
        for (int i = 0; i < array.length(); i++) strings.add(array.getString(i));
        return Collections.unmodifiableList(strings);
    }
}
