package org.leafmobile.app.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import android.content.Context;
import java.io.File;
import java.io.IOException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.json.JSONException;
import org.json.JSONObject;
import org.leafmobile.app.files.AtomicZip;
import org.leafmobile.app.files.Streams;

/**
 * The saved entries. Each is one zip with its photos, and there is no index, so a failed write can harm no
 * other entry and deleting needs no free space. One thread at a time may write.
 */
public final class History {
    private static final String SUFFIX = ".zip";
    private static final String RECORD = "entry.json";
    private static final String THUMBNAIL = "thumbnail.jpg";

    private final File folder;
    private final File outbox;

    public History(Context context) {
        // Not getFilesDir: a transfer to a new phone copies that even when backups are off.
        folder = new File(context.getNoBackupFilesDir(), "history");
        outbox = Outbox.folder(context);
    }

    /** The newest first. */
    public List<Entry> entries() {
        List<Entry> entries = new ArrayList<>();
        for (File file : entryFiles()) {
            Entry entry = read(file);
            if (entry != null) entries.add(entry);
        }
        return entries;
    }

    /** Null where it is not saved. */
    public Entry find(String id) {
        return read(file(id));
    }

    /** Empty where it cannot be read. */
    public byte[] thumbnail(Entry entry) {
        try {
            return member(file(entry.id), THUMBNAIL);
        } catch (IOException error) {
            return new byte[0];
        }
    }

    /** Null where it is not saved, or cannot be read. */
    public byte[] photo(String id, int index) {
        try {
            return member(file(id), photoName(index));
        } catch (IOException error) {
            return null;
        }
    }

    /** Replaces an entry of the same id. */
    public void save(Entry entry, byte[] thumbnail, List<byte[]> photos) throws IOException {
        try (AtomicZip zip = new AtomicZip(file(entry.id))) {
            zip.add(RECORD, entry.toJson().toString().getBytes(UTF_8));
            zip.add(THUMBNAIL, thumbnail);
            for (int i = 0; i < photos.size(); i++) zip.add(photoName(i), photos.get(i));
            zip.commit();
        } catch (JSONException error) {
            throw new IOException(error);
        }
    }

    public void update(Entry entry) throws IOException {
        save(entry, thumbnail(entry), photos(entry));
    }

    public void delete(Entry entry) {
        file(entry.id).delete();
        new File(folder, AtomicZip.DRAFT).delete();
        empty(outbox);
    }

    public void deleteAll() {
        empty(folder);
        empty(outbox);
    }

    /** All entries that can be read, as one data set, in the outbox. docs/guide.md describes it. */
    public Export export() throws IOException {
        empty(outbox);
        String name = "leaves-" + LocalDate.now() + "-" + UUID.randomUUID().toString().substring(0, 4);
        File file = new File(outbox, name + SUFFIX);
        LabelTable table = new LabelTable();
        int sent = 0;
        try (AtomicZip zip = new AtomicZip(file)) {
            for (Entry entry : entries()) {
                List<byte[]> photos;
                try {
                    photos = photos(entry);
                } catch (IOException damaged) {
                    continue; // one entry on failing storage must not hold back all the others
                }
                for (int i = 0; i < photos.size(); i++) {
                    String path = "photos/" + entry.id + "-" + photoName(i);
                    zip.add(path, photos.get(i));
                    table.add(path, entry, entry.used[i]);
                }
                sent++;
            }
            zip.add("labels.csv", table.toBytes());
            zip.commit();
        }
        return new Export(file, entryFiles().size() - sent);
    }

    public static final class Export {
        public final File zip;
        /** How many entries it lacks, because they cannot be read. */
        public final int skipped;

        Export(File zip, int skipped) {
            this.zip = zip;
            this.skipped = skipped;
        }
    }

    static File[] filesIn(File folder) {
        File[] files = folder.listFiles();
        return files == null ? new File[0] : files;
    }

    /** The newest first. */
    private List<File> entryFiles() {
        List<File> files = new ArrayList<>();
        for (File file : filesIn(folder)) {
            if (file.getName().endsWith(SUFFIX)) files.add(file);
        }
        files.sort(Collections.reverseOrder());
        return files;
    }

    private List<byte[]> photos(Entry entry) throws IOException {
        List<byte[]> photos = new ArrayList<>();
        for (int i = 0; i < entry.photoCount(); i++) photos.add(member(file(entry.id), photoName(i)));
        return photos;
    }

    private File file(String id) {
        return new File(folder, id + SUFFIX);
    }

    private static String photoName(int index) {
        return (index + 1) + ".jpg";
    }

    private static Entry read(File file) {
        try {
            return new Entry(new JSONObject(new String(member(file, RECORD), UTF_8)));
        } catch (IOException | JSONException missingOrDamaged) {
            return null;
        }
    }

    private static byte[] member(File file, String name) throws IOException {
        try (ZipFile zip = new ZipFile(file)) {
            ZipEntry member = zip.getEntry(name);
            if (member == null) throw new IOException("the entry has no " + name);
            byte[] content = Streams.readAll(zip.getInputStream(member));
            CRC32 checksum = new CRC32(); // ZipFile does not check it
            checksum.update(content);
            if (checksum.getValue() != member.getCrc()) throw new IOException(name + " is damaged");
            return content;
        }
    }

    private static void empty(File folder) {
        for (File file : filesIn(folder)) file.delete();
    }
}
