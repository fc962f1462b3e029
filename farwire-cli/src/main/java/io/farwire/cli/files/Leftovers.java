package io.farwire.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The unfinished files that were in a folder when a transfer came to it. Each is resumed or removed when its name comes again. */
final class Leftovers {
    private record Leftover(Path path, TemporaryNames.Parsed name) {}

    static final Leftovers NONE = new Leftovers(Map.of());

    private final Map<Integer, List<Leftover>> byHash;

    private Leftovers(Map<Integer, List<Leftover>> byHash) {
        this.byHash = byHash;
    }

    static Leftovers in(Path folder) throws IOException {
        Map<Integer, List<Leftover>> byHash = new HashMap<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            for (Path entry : entries) {
                TemporaryNames.Parsed name = TemporaryNames.parse(String.valueOf(entry.getFileName()));
                if (name != null) {
                    byHash.computeIfAbsent(name.hash(), _ -> new ArrayList<>()).add(new Leftover(entry, name));
                }
            }
        } catch (AccessDeniedException dropBox) {
            return NONE;
        } catch (DirectoryIteratorException e) {
            throw Objects.requireNonNull(e.getCause());
        }
        return new Leftovers(byHash);
    }

    /**
     * Renames to {@code ours} a leftover that could be the start of a file of that name and size.
     *
     * @return its length, or 0 if there is none
     */
    long claim(byte[] name, long size, Path ours) {
        for (Path path : unused(name)) {
            try {
                long length = isOwnFile(path) ? tryClaim(path, size, ours) : 0;
                if (length > 0) {
                    return length;
                }
            } catch (IOException | OverlappingFileLockException takenOrGone) {
                // The file is sent from its start.
            }
        }
        return 0;
    }

    /** Anybody who may write to the folder can make such a name. Their file would stay theirs, and opening a pipe would wait for ever. */
    private static boolean isOwnFile(Path path) throws IOException {
        return Stat.of(path, NOFOLLOW_LINKS).isFile()
                && Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS).equals(Libc.effectiveUser());
    }

    private static long tryClaim(Path path, long size, Path ours) throws IOException {
        try (FileChannel file = FileChannel.open(path, WRITE, NOFOLLOW_LINKS)) {
            Stat stat = Stat.of(path, NOFOLLOW_LINKS);
            // Another receiver's process holds the lock while it writes. A second name means that it was stored.
            if (stat.links() != 1 || stat.size() == 0 || stat.size() > size || file.tryLock() == null) {
                return 0;
            }
            Files.move(path, ours, ATOMIC_MOVE);
            return stat.size();
        }
    }

    /** Removes those for a name that has now been stored. */
    void discard(byte[] name) {
        for (Path path : unused(name)) {
            try {
                Files.deleteIfExists(path);
            } catch (IOException anotherOwners) {
                // It is no part of the copy.
            }
        }
    }

    private List<Path> unused(byte[] name) {
        if (byHash.isEmpty()) {
            return List.of();
        }
        return byHash.getOrDefault(TemporaryNames.hash(name), List.of()).stream()
                .filter(leftover -> !leftover.name().isInUse())
                .map(Leftover::path)
                .toList();
    }
}
