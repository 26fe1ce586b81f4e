package org.leafmobile.app.text;

import android.icu.util.ULocale;
import android.os.LocaleList;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * The languages of texts.json. They are no string resources, since those give meaning to quotes, markup
 * and percent signs, and a guide's text must stay as it was typed.
 */
public final class Languages {
    public final List<Language> all = new ArrayList<>();

    public Languages(String json) throws JSONException {
        JSONArray languages = new JSONObject(json).getJSONArray("languages");
        for (int i = 0; i < languages.length(); i++) all.add(new Language(languages.getJSONObject(i)));
    }

    /** The one that the user chose, else the first of the phone's that the app has, else the app's first. */
    public Language pick(String chosenTag, LocaleList phones) {
        for (Language language : all) {
            if (language.tag.equals(chosenTag)) return language;
        }
        for (int i = 0; i < phones.size(); i++) {
            Language closest = null;
            int best = 0;
            for (Language language : all) {
                int score = similarity(language.locale, phones.get(i));
                if (score > best) closest = language;
                best = Math.max(best, score);
            }
            if (closest != null) return closest;
        }
        return all.get(0);
    }

    /** 0 for another language or another script. The web app's languages.js has the same rule. */
    private static int similarity(Locale ours, Locale phones) {
        if (!ours.getLanguage().equals(phones.getLanguage())) return 0;
        boolean namesScript = !ours.getScript().isEmpty();
        if (namesScript && !ours.getScript().equals(script(phones))) return 0;
        int region = ours.getCountry().equals(phones.getCountry()) ? 3 : ours.getCountry().isEmpty() ? 2 : 1;
        return (namesScript ? 3 : 0) + region;
    }

    /** A phone seldom names its script: zh-TW means Hant. */
    private static String script(Locale phones) {
        return ULocale.addLikelySubtags(ULocale.forLocale(phones)).getScript();
    }
}
