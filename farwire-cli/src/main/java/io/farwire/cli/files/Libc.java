package io.farwire.cli.files;

import static io.farwire.verbs.libc.FileDescriptors.O_CLOEXEC;
import static io.farwire.verbs.libc.FileDescriptors.O_NOFOLLOW;
import static io.farwire.verbs.libc.FileDescriptors.O_NONBLOCK;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.farwire.cli.common.RawNames;
import io.farwire.verbs.libc.Downcall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.FileSystemException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The calls that a faithful copy needs and the JDK lacks. Those on descriptors are only for Linux. */
final class Libc {
    static final boolean IS_LINUX = "Linux".equals(System.getProperty("os.name"));

    private static final int O_WRONLY = 1;
    private static final int O_DIRECT = switch (System.getProperty("os.arch", "")) {
        case "aarch64" -> 0x1_0000;
        case "ppc64", "ppc64le" -> 0x2_0000;
        default -> 0x4000;
    };
    private static final int AT_FDCWD = -100;
    private static final int RENAME_NOREPLACE = 1;
    private static final int SEEK_DATA = 3;
    private static final int SEEK_HOLE = 4;
    private static final int ENXIO = 6;
    private static final int ENOSYS = 38;
    private static final int LONGEST_ERROR_BYTES = 255;
    private static final Map<String, Optional<MemorySegment>> FUNCTIONS = new ConcurrentHashMap<>();
    private static final ThreadLocal<MemorySegment> STATE = ThreadLocal.withInitial(Downcall::newState);

    private Libc() {}

    /** A link's target, byte for byte. A {@link Path} would lose doubled and trailing slashes. */
    static byte[] readLink(Path link) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment target = arena.allocate(Records.MAX_TARGET_BYTES + 1);
            int length = check(call("readlink", text(arena, link), target.address(), target.byteSize()));
            if (length > Records.MAX_TARGET_BYTES) {
                throw new FileSystemException(null, null, "Its target is too long");
            }
            return target.asSlice(0, length).toArray(JAVA_BYTE);
        }
    }

    static void symlink(byte[] target, Path link) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            check(call("symlink", text(arena, target), text(arena, link)));
        }
    }

    static int effectiveUser() {
        return call("geteuid");
    }

    /** Removes a file or a link. The JDK would also remove a folder that another sender has just put in its place. */
    static void unlink(Path path) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            check(call("unlink", text(arena, path)));
        }
    }

    /** Sets a file's mode, but never through a link. JDK 25 follows one even with {@code NOFOLLOW_LINKS}. */
    static void changeMode(Path file, int mode) throws IOException {
        if (!IS_LINUX) {
            try (Arena arena = Arena.ofConfined()) {
                check(call("lchmod", text(arena, file), mode));
                return;
            }
        }
        // Before glibc 2.32, lchmod always fails.
        int descriptor = check(open(file, LinkOption.NOFOLLOW_LINKS));
        try {
            check(call("fchmod", descriptor, mode));
        } finally {
            close(descriptor);
        }
    }

    /** Returns a descriptor for reading, or a negative number. */
    static int open(Path path, LinkOption... options) {
        try (Arena arena = Arena.ofConfined()) {
            return call("open", text(arena, path), O_NONBLOCK | O_CLOEXEC | (options.length > 0 ? O_NOFOLLOW : 0));
        }
    }

    /** Returns a descriptor for writing past the page cache, or a negative number. */
    static int openDirect(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            return call("open", text(arena, file), O_WRONLY | O_DIRECT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        }
    }

    /** Returns how many bytes were written. */
    static int writeAt(int descriptor, MemorySegment bytes, long position) throws IOException {
        return check(call("pwrite", descriptor, bytes.address(), bytes.byteSize(), position));
    }

    /** Returns false if it did nothing, because the name is taken or for any other reason. Not every file system can do it. */
    static boolean renameWithoutReplacing(Path from, Path to) {
        try (Arena arena = Arena.ofConfined()) {
            return IS_LINUX
                    && call("renameat2", AT_FDCWD, text(arena, from), AT_FDCWD, text(arena, to), RENAME_NOREPLACE) == 0;
        }
    }

    static void close(int descriptor) {
        call("close", descriptor);
    }

    /** Where data next starts, or {@link Long#MAX_VALUE} if none does. If the file system cannot say, it starts here. */
    static long seekData(int descriptor, long from) {
        long found = callWide("lseek", descriptor, from, SEEK_DATA);
        return found == -ENXIO ? Long.MAX_VALUE : Math.max(found, from);
    }

    /** Where a hole next starts. The end of the file counts as one. If there is no answer, {@link Long#MAX_VALUE}. */
    static long seekHole(int descriptor, long from) {
        long found = callWide("lseek", descriptor, from, SEEK_HOLE);
        return found < from ? Long.MAX_VALUE : found;
    }

    /** Makes a whole file system durable. It fails if any write to that has failed since the descriptor was opened. */
    static void syncFileSystem(int descriptor) throws IOException {
        check(call("syncfs", descriptor));
    }

    /** For a function that returns an int, or a length that fits one. Returns that, or minus {@code errno}. */
    private static int call(String function, long... words) {
        return (int) invoke(function, Integer.SIZE, words);
    }

    private static long callWide(String function, long... words) {
        return invoke(function, Long.SIZE, words);
    }

    private static long invoke(String function, int resultBits, long[] words) {
        Optional<MemorySegment> address =
                FUNCTIONS.computeIfAbsent(function, Linker.nativeLinker().defaultLookup()::find);
        if (address.isEmpty()) {
            return -ENOSYS;
        }
        MemorySegment state = STATE.get();
        long[] six = Arrays.copyOf(words, 6);
        long word = Downcall.call(address.get(), state, six[0], six[1], six[2], six[3], six[4], six[5]);
        long result = resultBits == Integer.SIZE ? (int) word : word;
        return result == -1 ? -Downcall.errno(state) : result;
    }

    private static int check(int result) throws FileSystemException {
        if (result >= 0) {
            return result;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment reason = arena.allocate(LONGEST_ERROR_BYTES + 1);
            callWide("strncpy", reason.address(), callWide("strerror", -result), LONGEST_ERROR_BYTES);
            throw new FileSystemException(null, null, reason.getString(0));
        }
    }

    private static long text(Arena arena, Path path) {
        return text(arena, RawNames.bytes(path));
    }

    private static long text(Arena arena, byte[] bytes) {
        return arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(bytes, bytes.length + 1))
                .address();
    }
}
