package io.farwire.internal.wire;

import static io.farwire.internal.runtime.config.parse.UserText.printable;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reasons that cross the wire: short, in UTF-8, and made harmless on arrival. */
public final class WireText {
    public static final int MAX_BYTES = 400;

    private WireText() {}

    public static byte[] encode(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        int length = Math.min(bytes.length, MAX_BYTES);
        while (length < bytes.length && (bytes[length] & 0xC0) == 0x80) {
            length--;
        }
        return Arrays.copyOf(bytes, length);
    }

    /** Replaces whatever could steer a terminal or forge a line in a log. */
    public static String decode(MemorySegment bytes) {
        byte[] start = bytes.asSlice(0, Math.min(bytes.byteSize(), MAX_BYTES)).toArray(ValueLayout.JAVA_BYTE);
        return printable(new String(start, StandardCharsets.UTF_8));
    }
}
