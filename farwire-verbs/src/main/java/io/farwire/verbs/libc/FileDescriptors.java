package io.farwire.verbs.libc;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Calls on file descriptors that the JDK does not offer. */
public final class FileDescriptors {
    private static final boolean ARM_NUMBERING =
            System.getProperty("os.arch", "").matches("aarch64|arm.*|ppc.*");
    private static final int O_DIRECTORY = ARM_NUMBERING ? 0x4000 : 0x1_0000;
    public static final int O_NOFOLLOW = ARM_NUMBERING ? 0x8000 : 0x2_0000;
    public static final int O_NONBLOCK = 0x800;
    public static final int O_CLOEXEC = 0x8_0000;
    private static final int O_PATH = 0x20_0000;
    private static final int F_GETFL = 3;
    private static final int F_SETFL = 4;

    private FileDescriptors() {}

    /** Opens a folder only to name it, and follows no link at the path's end. Negative if that fails. */
    public static int openFolder(byte[] path) {
        return open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    }

    private static int open(byte[] path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment terminated = arena.allocateFrom(ValueLayout.JAVA_BYTE, Arrays.copyOf(path, path.length + 1));
            return Downcall.call("open", terminated.address(), flags | O_CLOEXEC, 0);
        }
    }

    public static void close(int descriptor) {
        Downcall.call("close", descriptor, 0, 0);
    }

    /** Sets {@code O_NONBLOCK}, which cannot fail on an open descriptor. */
    public static void makeNonBlocking(int descriptor) {
        Downcall.call("fcntl", descriptor, F_SETFL, Downcall.call("fcntl", descriptor, F_GETFL, 0) | O_NONBLOCK);
    }

    /** Releases the file behind a descriptor, but leaves the number taken, for its owner to close. Best effort. */
    public static void revoke(int descriptor) {
        int inert = open("/dev/null".getBytes(StandardCharsets.US_ASCII), 0);
        if (inert >= 0) {
            Downcall.call("dup3", inert, descriptor, O_CLOEXEC);
            close(inert);
        }
    }
}
