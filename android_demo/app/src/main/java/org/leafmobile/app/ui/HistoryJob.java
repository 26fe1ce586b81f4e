package org.leafmobile.app.ui;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.leafmobile.app.history.Entry;
import org.leafmobile.app.history.History;

/** The job of listing the history, after making its zip or deleting it if that is asked for. */
final class HistoryJob implements Supplier<HistoryJob.Result> {
    enum Action { LIST, SEND, DELETE_ALL }

    private final History history;
    private final Action action;

    HistoryJob(History history, Action action) {
        this.history = history;
        this.action = action;
    }

    @Override
    public Result get() {
        Result result = new Result();
        try {
            if (action == Action.DELETE_ALL) history.deleteAll();
            if (action == Action.SEND) result.zip = history.export();
        } catch (IOException error) {
            result.failed = true;
        }
        result.entries.addAll(history.entries());
        return result;
    }

    static final class Result {
        final List<Entry> entries = new ArrayList<>();
        boolean failed;
        /** A zip that is yet to be handed to the share sheet, or null. */
        File zip;
    }
}
