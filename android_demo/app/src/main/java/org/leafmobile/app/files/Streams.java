package org.leafmobile.app.files;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** What InputStream itself can do from Android 13 on. */
public final class Streams {
    private Streams() {}

    /** Closes the stream. */
    public static byte[] readAll(InputStream stream) throws IOException {
        try (InputStream in = stream) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            copy(in, bytes, Integer.MAX_VALUE);
            return bytes.toByteArray();
        }
    }

    public static void copy(InputStream in, OutputStream out, long mostBytes) throws IOException {
        byte[] buffer = new byte[1 << 16];
        long copied = 0;
        for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
            copied += count;
            if (copied > mostBytes) throw new IOException("too large");
            out.write(buffer, 0, count);
        }
    }
}
