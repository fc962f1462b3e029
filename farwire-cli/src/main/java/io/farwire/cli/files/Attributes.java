package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** The mode and the time of the last change, which travel with a file, a folder or a link. */
record Attributes(int mode, Instant modified) {
    static final int ALL_BITS = 07777;
    static final int SET_USER_ID = 04000;
    /** The bits with which a program runs as its file's owner or group. On a folder, the second is harmless. */
    static final int SET_ID_BITS = 06000;

    Attributes without(int bits) {
        return new Attributes(mode & ~bits, modified);
    }

    /** For creating something with these permissions and {@code more}, less the umask. */
    FileAttribute<Set<PosixFilePermission>> initialPermissions(int more) {
        var permissions = EnumSet.noneOf(PosixFilePermission.class);
        int bit = 0400;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if (((mode | more) & bit) != 0) {
                permissions.add(permission);
            }
            bit >>= 1;
        }
        return PosixFilePermissions.asFileAttribute(permissions);
    }

    /** Whether a file has them. Times count to the second, since file systems keep different fractions. */
    boolean areOn(Stat file) {
        return hasTime(file) && hasMode(file);
    }

    /** Whether a file has them, or has no other names and so may be {@linkplain Place#applyInPlace changed in place}. */
    boolean canBeGivenTo(Stat file) {
        return file.links() == 1 || areOn(file);
    }

    /**
     * Gives them to a file, and reads them back, since some file systems ignore what they cannot store.
     *
     * @return what was not kept, as a sentence
     */
    Optional<String> applyTo(Path path, LinkOption... options) {
        try {
            // The time goes first, since the JDK opens the file to set it, and the mode may forbid that. It cannot set
            // a fraction of a second before 1970.
            Instant time = modified.isBefore(Instant.EPOCH) ? modified.truncatedTo(ChronoUnit.SECONDS) : modified;
            Files.getFileAttributeView(path, BasicFileAttributeView.class, options)
                    .setTimes(FileTime.from(time), FileTime.from(Instant.now()), null);
            Stat now = Stat.of(path, options);
            if (!hasMode(now)) {
                if (options.length == 0) {
                    Files.setAttribute(path, "unix:mode", mode);
                } else {
                    Libc.changeMode(path, mode);
                }
                now = Stat.of(path, options);
            }
            if (!hasMode(now)) {
                return Optional.of("Its mode is %o, not %o.".formatted(now.attributes().mode, mode));
            }
            return hasTime(now)
                    ? Optional.empty()
                    : Optional.of("Its time is %s, not %s.".formatted(now.modified(), modified));
        } catch (IOException e) {
            return Optional.of(Failure.reason(e));
        }
    }

    private boolean hasTime(Stat file) {
        return file.modified().toInstant().getEpochSecond() == modified.getEpochSecond();
    }

    private boolean hasMode(Stat file) {
        return file.isSymlink() || (file.mode() & ALL_BITS) == mode;
    }
}
