package org.leafmobile.app.ui;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.leafmobile.app.photo.PhotoFile;
import org.leafmobile.app.photo.PhotoSource;

/** The job of adding photos to a plant. It leaves no photo on disk. */
final class Examination implements Supplier<Plant> {
    private final LeafApp app;
    private final Plant plant;
    private final List<PhotoSource> sources;

    Examination(LeafApp app, Plant plant, List<PhotoSource> sources) {
        this.app = app;
        this.plant = plant;
        this.sources = sources;
    }

    /** Where each photo lies while it is read. */
    static File file(LeafApp app) {
        return new File(app.getCacheDir(), "photo");
    }

    @Override
    public Plant get() {
        List<Plant.Photo> photos = new ArrayList<>(plant.photos);
        int unreadable = 0;
        int surplus = 0;
        for (PhotoSource source : sources) {
            try {
                if (photos.size() < Plant.MOST_PHOTOS) photos.add(examine(source));
                else surplus++;
            } catch (IOException error) {
                unreadable++; // and not logged: the error may name the photo
            } catch (LeafApp.NoRuntimeException error) {
                return new Plant(photos, 0, 0, true);
            }
        }
        return new Plant(photos, unreadable, surplus, false);
    }

    private Plant.Photo examine(PhotoSource source) throws IOException, LeafApp.NoRuntimeException {
        File file = file(app);
        int[] pixels;
        byte[] thumbnail;
        try {
            source.fetch(app, file);
            PhotoFile photo = new PhotoFile(file);
            pixels = photo.pixels(app.card().inputSize);
            thumbnail = photo.thumbnail();
        } catch (RuntimeException | OutOfMemoryError error) { // a lapsed grant, or what a decoder throws
            throw new IOException(error);
        } finally {
            file.delete();
        }
        return new Plant.Photo(thumbnail, app.model().answer(pixels));
    }
}
