package io.farwire.cli.files;

import io.farwire.cli.common.RawNames;
import io.farwire.verbs.libc.FileDescriptors;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;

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

    /** The folder that these names lead to from a trusted one, through no link. */
    static DirectoryHandle descend(Path top, List<byte[]> names) throws IOException {
        DirectoryHandle reached = trusted(top);
        for (byte[] name : names) {
            try (DirectoryHandle parent = reached) {
                reached = parent.child(name);
            }
        }
        return reached;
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
        int opened = FileDescriptors.openFolder(RawNames.bytes(child));
        if (opened < 0) {
            throw new FileSystemException(child.toString(), null, "It was replaced, or too many files are open");
        }
        return new DirectoryHandle(DESCRIPTORS.resolve(Integer.toString(opened)), opened);
    }

    @Override
    public void close() {
        if (descriptor != UNPINNED) {
            FileDescriptors.close(descriptor);
        }
    }
}
