package org.leafmobile.app.photo;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/**
 * Finds photos that a broken transfer has cut off. BitmapFactory fills in the missing part without a
 * word, and the model would diagnose what is left.
 */
final class WholeFile {
    private static final int JPEG_START_OF_SCAN = 0xDA;
    private static final int JPEG_END = 0xD9;
    private static final int PNG_END = 0x49454E44; // IEND

    private WholeFile() {}

    static boolean isWhole(File file, String mimeType) throws IOException {
        try (FileInputStream stream = new FileInputStream(file)) {
            ByteBuffer bytes = stream.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, file.length());
            if ("image/jpeg".equals(mimeType)) skipJpeg(bytes);
            if ("image/png".equals(mimeType)) skipPng(bytes);
            if ("image/webp".equals(mimeType)) skipWebp(bytes);
            return true;
        } catch (BufferUnderflowException endedEarly) {
            return false;
        }
    }

    /** The end marker need not be last: phones append videos and depth maps. */
    private static void skipJpeg(ByteBuffer bytes) {
        skip(bytes, 2);
        // Headers are skipped by their lengths, since EXIF's thumbnail has an end marker of its own.
        while (nextJpegMarker(bytes) != JPEG_START_OF_SCAN) skip(bytes, Math.max(0, bytes.getChar() - 2));
        while (nextJpegMarker(bytes) != JPEG_END) continue;
    }

    private static int nextJpegMarker(ByteBuffer bytes) {
        int previous = 0;
        int current = 0;
        while (previous != 0xFF || current == 0xFF || current == 0) {
            previous = current;
            current = bytes.get() & 0xFF;
        }
        return current;
    }

    private static void skipPng(ByteBuffer bytes) {
        skip(bytes, 8);
        for (int length = bytes.getInt(); bytes.getInt() != PNG_END; length = bytes.getInt()) {
            skip(bytes, length + 4); // with its checksum
        }
    }

    private static void skipWebp(ByteBuffer bytes) {
        skip(bytes, 4);
        skip(bytes, bytes.order(ByteOrder.LITTLE_ENDIAN).getInt());
    }

    private static void skip(ByteBuffer bytes, int count) {
        if (count < 0 || count > bytes.remaining()) throw new BufferUnderflowException();
        bytes.position(bytes.position() + count);
    }
}
