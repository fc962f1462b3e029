package io.farwire.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.RawNames;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Stores symbolic and hard links. One that cannot be made is named, and the transfer goes on. */
final class Links {
    private interface Maker {
        void make(Path link) throws IOException;
    }

    private Links() {}

    /** Returns whether the link is there now. */
    static boolean storeSymlink(Place place, Attributes attributes, byte[] target) {
        try {
            Stat present = place.find();
            boolean same = present != null
                    && present.isSymlink()
                    && attributes.canBeGivenTo(present)
                    && Arrays.equals(target, Libc.readLink(place.path()));
            if (present == null) {
                Libc.symlink(target, place.path());
            } else if (!same && place.mayReplace(present)) {
                replace(place, link -> Libc.symlink(target, link));
            } else if (!same) {
                place.warnOfClash(present);
                return false;
            }
            place.applyInPlace(attributes);
            place.discardLeftovers();
            return true;
        } catch (IOException e) {
            warnOfFailure(place, "symbolic", e);
            return false;
        }
    }

    /** The step that links to an earlier entry. Steps are committed in order, so that has its name by then. */
    static Committer.Step hardLink(Place place, Path top, List<byte[]> path) {
        return new Committer.Step() {
            @Override
            public boolean holdsDescriptor() {
                return false;
            }

            @Override
            public void commit() {
                try (DirectoryHandle folder = DirectoryHandle.descend(top, path.subList(0, path.size() - 1))) {
                    storeHardLink(place, folder.path().resolve(RawNames.toPath(path.getLast())));
                } catch (IOException e) {
                    warnOfFailure(place, "hard", e);
                }
            }

            @Override
            public void close() {}
        };
    }

    private static void storeHardLink(Place place, Path original) throws IOException {
        Stat stat = Stat.of(original, NOFOLLOW_LINKS);
        // Off Linux, link() follows a symbolic link, which could lead out of the folder.
        if (!(stat.isFile() || (stat.isSymlink() && Libc.IS_LINUX)) || (stat.mode() & Attributes.SET_ID_BITS) != 0) {
            throw new FileSystemException(null, null, "Its other name is no ordinary file");
        }
        if (place.hasTakenAName(stat)) {
            throw new FileSystemException(null, null, "Its other name was not stored");
        }
        Stat present = place.find();
        if (present == null) {
            synchronized (Place.LINKING) {
                Files.createLink(place.path(), original);
            }
        } else if (!present.inode().equals(stat.inode())) {
            // Nothing is lost when a copy becomes a link.
            if (place.mayReplace(present) || ContentDigest.areSame(original, place.path())) {
                synchronized (Place.LINKING) {
                    replace(place, link -> Files.createLink(link, original));
                }
            } else {
                place.warnOfClash(present);
                return;
            }
        }
        place.discardLeftovers();
    }

    private static void replace(Place place, Maker maker) throws IOException {
        Path temporary = place.temporary();
        maker.make(temporary);
        try {
            place.replaceWith(temporary);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    private static void warnOfFailure(Place place, String kind, IOException cause) {
        place.warn("cannot be made a %s link: %s To store a copy instead, send with --follow-links."
                .formatted(kind, Failure.reason(cause)));
    }
}
