package io.farwire.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What {@code stat} says of a path. The JDK's typed views lack the special mode bits and the count of links. */
record Stat(int mode, long size, FileTime modified, int links, Inode inode) {
    /** What tells a file from every other on its host. */
    record Inode(long device, long number) {
        @Override
        public String toString() {
            return device + ":" + number;
        }
    }

    private static final int S_IFMT = 0170000;
    private static final int S_IFDIR = 0040000;
    private static final int S_IFREG = 0100000;
    private static final int S_IFLNK = 0120000;

    static Stat of(Path path, LinkOption... options) throws IOException {
        Map<String, Object> values =
                Files.readAttributes(path, "unix:mode,size,lastModifiedTime,nlink,dev,ino", options);
        return new Stat(
                (int) get(values, "mode"),
                (long) get(values, "size"),
                (FileTime) get(values, "lastModifiedTime"),
                (int) get(values, "nlink"),
                new Inode((long) get(values, "dev"), (long) get(values, "ino")));
    }

    /** What has that name, without following a link, or null if nothing has. */
    static @Nullable Stat find(Path path) throws IOException {
        try {
            return of(path, NOFOLLOW_LINKS);
        } catch (NoSuchFileException absent) {
            return null;
        }
    }

    boolean isFolder() {
        return (mode & S_IFMT) == S_IFDIR;
    }

    boolean isFile() {
        return (mode & S_IFMT) == S_IFREG;
    }

    boolean isSymlink() {
        return (mode & S_IFMT) == S_IFLNK;
    }

    Attributes attributes() {
        return new Attributes(mode & Attributes.ALL_BITS, modified.toInstant());
    }

    /** Whether this is still the file that {@code before} described, with nothing written to it since. */
    boolean isUnchangedSince(Stat before) {
        return size == before.size && modified.equals(before.modified) && inode.equals(before.inode);
    }

    private static Object get(Map<String, Object> values, String name) {
        return Objects.requireNonNull(values.get(name));
    }
}
