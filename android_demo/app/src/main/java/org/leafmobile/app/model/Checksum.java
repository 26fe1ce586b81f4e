package org.leafmobile.app.model;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;

/** An exported .tflite ends in the SHA-256 of all that comes before, as 64 hexadecimal digits. */
final class Checksum {
    private static final int DIGITS = 64;
    private static final int ZIP_END_BYTES = 22;
    private static final int ZIP_END = 0x504B0506;

    private Checksum() {}

    static boolean isSound(ByteBuffer file) {
        if (file.limit() < DIGITS) return false;
        ByteBuffer content = file.duplicate();
        byte[] stored = new byte[DIGITS];
        content.position(file.limit() - DIGITS);
        content.get(stored);
        content.position(0).limit(file.limit() - DIGITS);
        return sha256(content).equals(new String(stored, StandardCharsets.US_ASCII)) || hasNone(file);
    }

    /** A file from before leafmobile 0.5 ends in the last record of a zip that has no comment. */
    private static boolean hasNone(ByteBuffer file) {
        return file.getInt(file.limit() - ZIP_END_BYTES) == ZIP_END && file.getShort(file.limit() - 2) == 0;
    }

    private static String sha256(ByteBuffer content) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(content);
            return String.format(Locale.ROOT, "%064x", new BigInteger(1, digest.digest()));
        } catch (NoSuchAlgorithmException error) {
            throw new IllegalStateException(error);
        }
    }
}
