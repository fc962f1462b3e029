package io.farwire.cli.files;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.farwire.cli.common.RawNames;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;

/**
 * A path that goes on meaning one folder, even if a link is put in that folder's place. On Linux it is the entry in
 * {@code /proc/self/fd} of a descriptor opened without following links: this gives what
 * {@link java.nio.file.SecureDirectoryStream} does, and also the {@code mkdir} and {@code link} that it lacks.
 * Elsewhere it is the folder's own path, checked once.
 */
final class DirectoryHandle implements AutoCloseable {
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
    private static final boolean CAN_PIN = Files.isDirectory(DESCRIPTORS);
    private static final int UNPINNED = -1;

    private final Path path;
    private final int descriptor;

    private DirectoryHandle(Path path, int descriptor) {
        this.path = path;
        this.descriptor = descriptor;
    }

    /** A folder that the user chose, and whose path is therefore trusted. */
    static DirectoryHandle trusted(Path folder) {
        return new DirectoryHandle(folder, UNPINNED);
    }

    Path path() {
        return path;
    }

    /** The folder of that name in this one. Anything else there, such as a link, is refused. */
    DirectoryHandle child(byte[] name) throws IOException {
        Path child = path.resolve(RawNames.toPath(name));
        if (!Files.readAttributes(child, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                .isDirectory()) {
            throw new NotDirectoryException(child.toString());
        }
        if (!CAN_PIN) {
            return trusted(child);
        }
        int opened = Libc.openFolder(RawNames.bytes(child));
        if (opened < 0) {
            throw new FileSystemException(child.toString(), null, "It was replaced, or too many files are open");
        }
        return new DirectoryHandle(DESCRIPTORS.resolve(Integer.toString(opened)), opened);
    }

    @Override
    public void close() {
        if (descriptor != UNPINNED) {
            Libc.close(descriptor);
        }
    }

    private static final class Libc {
        private static final boolean ARM_NUMBERING =
                System.getProperty("os.arch", "").matches("aarch64|arm.*|ppc.*");
        private static final int O_DIRECTORY = ARM_NUMBERING ? 0x4000 : 0x1_0000;
        private static final int O_NOFOLLOW = ARM_NUMBERING ? 0x8000 : 0x2_0000;
        private static final int O_CLOEXEC = 0x8_0000;
        private static final int O_PATH = 0x20_0000;

        private static final MethodHandle OPEN =
                bind("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(2));
        private static final MethodHandle CLOSE = bind("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));

        static int openFolder(byte[] path) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment terminated = arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(path, path.length + 1));
                return (int) OPEN.invokeExact(terminated, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
            } catch (Throwable e) {
                throw new IllegalStateException("Cannot call open", e);
            }
        }

        static void close(int descriptor) {
            try {
                int _ = (int) CLOSE.invokeExact(descriptor);
            } catch (Throwable e) {
                throw new IllegalStateException("Cannot call close", e);
            }
        }

        @SuppressWarnings("restricted") // The launcher enables native access.
        private static MethodHandle bind(String name, FunctionDescriptor signature, Linker.Option... options) {
            Linker linker = Linker.nativeLinker();
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options);
        }
    }
}
