package org.leafmobile.app.files;

import android.content.ContentProvider;
import android.content.ContentValues;
import android.database.Cursor;
import android.database.MatrixCursor;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import android.provider.OpenableColumns;
import java.io.File;
import java.io.FileNotFoundException;

/** Lends one file to an app that was granted its address. No path is ever made from an address. */
public abstract class OneFileProvider extends ContentProvider {
    /** Null where the address is not that of the file. */
    protected abstract File fileAt(Uri uri);

    /** Given the mode that the other app asks for. */
    protected abstract int allowedMode(String mode);

    @Override
    public boolean onCreate() {
        return true;
    }

    @Override
    public ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException {
        File file = fileAt(uri);
        if (file == null) throw new FileNotFoundException();
        return ParcelFileDescriptor.open(file, allowedMode(mode));
    }

    @Override
    public Cursor query(Uri uri, String[] columns, String selection, String[] arguments, String order) {
        String[] known = {OpenableColumns.DISPLAY_NAME, OpenableColumns.SIZE};
        MatrixCursor cursor = new MatrixCursor(columns == null ? known : columns);
        File file = fileAt(uri);
        if (file != null) {
            cursor.newRow()
                    .add(OpenableColumns.DISPLAY_NAME, file.getName())
                    .add(OpenableColumns.SIZE, file.length());
        }
        return cursor;
    }

    @Override
    public Uri insert(Uri uri, ContentValues values) {
        return null;
    }

    @Override
    public int update(Uri uri, ContentValues values, String selection, String[] arguments) {
        return 0;
    }

    @Override
    public int delete(Uri uri, String selection, String[] arguments) {
        return 0;
    }
}
