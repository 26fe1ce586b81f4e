package org.leafmobile.app.files;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes a zip so that a kill or a full disk leaves the old file or the new one, never half of either. */
public final class AtomicZip implements Closeable {
    /** One name for all, so that each write clears what a kill left of the last. */
    public static final String DRAFT = "unfinished";

    private final File destination;
    private final File draft;
    private final FileOutputStream file;
    private final ZipOutputStream zip;

    /** A folder takes one writer at a time. */
    public AtomicZip(File destination) throws IOException {
        this.destination = destination;
        destination.getParentFile().mkdirs();
        draft = new File(destination.getParentFile(), DRAFT);
        file = new FileOutputStream(draft);
        zip = new ZipOutputStream(new BufferedOutputStream(file));
        zip.setLevel(Deflater.NO_COMPRESSION); // nearly all of it is JPEG
    }

    public void add(String name, byte[] content) throws IOException {
        zip.putNextEntry(new ZipEntry(name));
        zip.write(content);
    }

    public void commit() throws IOException {
        zip.finish();
        zip.flush();
        file.getFD().sync();
        if (!draft.renameTo(destination)) throw new IOException("cannot rename the draft");
    }

    @Override
    public void close() throws IOException {
        try (FileOutputStream closedEvenIfTheDiskIsFull = file) {
            zip.close();
        } finally {
            draft.delete();
        }
    }
}
