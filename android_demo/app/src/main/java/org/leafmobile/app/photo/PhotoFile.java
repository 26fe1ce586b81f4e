package org.leafmobile.app.photo;

import android.graphics.Bitmap;
import android.graphics.BitmapFactory;
import android.media.ExifInterface;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;

/** A photo on disk, and the two things made of it: the model's input and a thumbnail. */
public final class PhotoFile {
    /** 64 MiB of pixels. A 16-megapixel photo is decoded whole; the decoder halves larger ones to fit. */
    private static final int MOST_PIXELS = 1 << 24;
    private static final int THUMBNAIL_SIDE = 400;
    private static final int THUMBNAIL_QUALITY = 75;
    private static final int OPAQUE = 0xFF000000;

    private final String path;
    private final long storedPixels;
    private final int orientation;

    public PhotoFile(File file) throws IOException {
        path = file.getPath();
        BitmapFactory.Options header = new BitmapFactory.Options();
        header.inJustDecodeBounds = true;
        BitmapFactory.decodeFile(path, header);
        if (header.outWidth <= 0) throw new IOException("not a photo");
        if (!WholeFile.isWhole(file, header.outMimeType)) throw new IOException("the photo is cut off");
        storedPixels = (long) header.outWidth * header.outHeight;
        orientation = new ExifInterface(path)
                .getAttributeInt(ExifInterface.TAG_ORIENTATION, ExifInterface.ORIENTATION_NORMAL);
    }

    /** The whole photo, upright and stretched to a square, as rows of 0xRRGGBB. */
    public int[] pixels(int size) throws IOException {
        try (UprightBitmap photo = decode(MOST_PIXELS)) {
            return Resizer.resize(photo, size, size);
        }
    }

    /** A JPEG, small enough for the thumbnails of a plant to fit into an activity's saved state. */
    public byte[] thumbnail() throws IOException {
        try (UprightBitmap photo = decode(8 * THUMBNAIL_SIDE * THUMBNAIL_SIDE)) {
            double scale = (double) THUMBNAIL_SIDE / Math.max(photo.width(), photo.height());
            int width = Math.max(1, (int) Math.round(scale * photo.width()));
            int height = Math.max(1, (int) Math.round(scale * photo.height()));
            int[] colours = Resizer.resize(photo, width, height);
            for (int i = 0; i < colours.length; i++) colours[i] |= OPAQUE;
            ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
            Bitmap.createBitmap(colours, width, height, Bitmap.Config.ARGB_8888)
                    .compress(Bitmap.CompressFormat.JPEG, THUMBNAIL_QUALITY, jpeg);
            return jpeg.toByteArray();
        }
    }

    private UprightBitmap decode(int mostPixels) throws IOException {
        int step = 1;
        while (storedPixels / step / step > mostPixels) step *= 2;
        BitmapFactory.Options options = new BitmapFactory.Options();
        options.inSampleSize = step;
        Bitmap stored = BitmapFactory.decodeFile(path, options);
        if (stored == null) throw new IOException("the photo is damaged");
        return new UprightBitmap(stored, orientation);
    }
}
