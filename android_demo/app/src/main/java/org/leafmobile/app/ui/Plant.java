package org.leafmobile.app.ui;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.leafmobile.app.model.Answer;

/**
 * The main screen's state. It is saved whole, since a cheap phone often kills the app to make room for
 * the camera.
 */
final class Plant implements Serializable {
    private static final long serialVersionUID = 1;

    static final int MOST_PHOTOS = 6;
    static final Plant NONE = new Plant(Collections.emptyList(), 0, 0, false);

    final List<Photo> photos;
    /** Of the photos that came last, how many could not be read, and how many were over the limit. */
    final int unreadable;
    final int surplus;
    final boolean runtimeFailed;

    Plant(List<Photo> photos, int unreadable, int surplus, boolean runtimeFailed) {
        this.photos = Collections.unmodifiableList(photos);
        this.unreadable = unreadable;
        this.surplus = surplus;
        this.runtimeFailed = runtimeFailed;
    }

    List<Answer> answers() {
        List<Answer> answers = new ArrayList<>();
        for (Photo photo : photos) answers.add(photo.answer);
        return answers;
    }

    static final class Photo implements Serializable {
        private static final long serialVersionUID = 1;

        final byte[] thumbnail;
        final Answer answer;

        Photo(byte[] thumbnail, Answer answer) {
            this.thumbnail = thumbnail;
            this.answer = answer;
        }
    }
}
