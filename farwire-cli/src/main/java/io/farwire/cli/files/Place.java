package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One name in one of the receiver's folders, where a file or a link is to be stored. */
final class Place {
    /** Keeps apart the senders of one receiver, on a file system that has no hard links to do so. */
    private static final Object RENAMING = new Object();

    /** Keeps a hard link from taking a name between the check and the change in {@link #applyInPlace}. */
    static final Object LINKING = new Object();

    private final Destination destination;
    private final Folder folder;
    private final byte[] name;

    Place(Destination destination, Folder folder, byte[] name) {
        this.destination = destination;
        this.folder = folder;
        this.name = name;
    }

    /** Whether a receiver would take this name for one of its own unfinished files, and so might remove it. */
    static boolean isReserved(byte[] name) {
        return name[0] == '.' && TemporaryNames.parse(new String(name, ISO_8859_1)) != null;
    }

    Folder folder() {
        return folder;
    }

    Path path() {
        return folder.resolve(name);
    }

    String shown() {
        return folder.show(name);
    }

    /** A new name beside this one. */
    Path temporary() {
        return destination.temporary(folder, name);
    }

    @Nullable
    Stat find() throws Failure {
        try {
            return folder.find(name);
        } catch (IOException e) {
            throw cannotStore(e);
        }
    }

    /** Whether something else may take the place of what is there. */
    boolean mayReplace(@Nullable Stat present) {
        return present == null || (destination.overwrite() && !present.isFolder());
    }

    /** Says why what is there stays. */
    void warnOfClash(@Nullable Stat present) {
        warn(
                present != null && present.isFolder()
                        ? "exists, and is a folder. Move it away."
                        : "already exists, and differs. " + Destination.HOW_TO_REPLACE);
    }

    void warn(String predicate) {
        destination.warn("'" + shown() + "' " + predicate);
    }

    /** Gives attributes to what is about to get this name, and warns if they do not hold. */
    void apply(Attributes attributes, Path temporary) {
        attributes.applyTo(temporary, NOFOLLOW_LINKS).ifPresent(this::warnOfAttributes);
    }

    /** The same for what has this name. That is never changed if it has other names, which may lie outside the folder. */
    void applyInPlace(Attributes attributes) throws Failure {
        Optional<String> lost;
        try {
            synchronized (LINKING) {
                Stat present = Stat.of(path(), NOFOLLOW_LINKS);
                if (present.links() == 1) {
                    lost = attributes.applyTo(path(), NOFOLLOW_LINKS);
                } else {
                    lost = attributes.areOn(present) ? Optional.empty() : Optional.of("It has other hard links.");
                }
            }
        } catch (IOException e) {
            throw cannotStore(e);
        }
        lost.ifPresent(this::warnOfAttributes);
    }

    /** See {@link Leftovers#claim}. */
    long claimLeftover(long size, Path ours) {
        return folder.leftovers().claim(name, size, ours);
    }

    void discardLeftovers() {
        folder.leftovers().discard(name);
    }

    /** Gives this name to a temporary file, in one atomic step. */
    void fillWith(Path temporary, Attributes attributes) throws IOException {
        if (destination.overwrite()) {
            replaceWith(temporary);
            return;
        }
        try {
            moveWithoutReplacing(temporary);
        } catch (FileAlreadyExistsException e) {
            // An earlier run of the same sender may have been storing its last files.
            if (ContentDigest.areSame(temporary, path())) {
                applyInPlace(attributes);
            } else {
                Stat present = Stat.of(path(), NOFOLLOW_LINKS);
                destination.clashes().add(present.inode());
                warnOfClash(present);
            }
            Files.delete(temporary);
        }
        discardLeftovers();
    }

    /** Whether a file has a name that the sender believes to be one of its own. */
    boolean hasTakenAName(Stat file) {
        return destination.clashes().contains(file.inode());
    }

    void replaceWith(Path temporary) throws IOException {
        Files.move(temporary, path(), StandardCopyOption.ATOMIC_MOVE);
        discardLeftovers();
    }

    Failure cannotStore(IOException cause) {
        return Failure.cannot("store '" + shown() + "'", cause);
    }

    private void warnOfAttributes(String why) {
        destination.warnOfAttributes(shown(), why);
    }

    private void moveWithoutReplacing(Path temporary) throws IOException {
        if (Libc.renameWithoutReplacing(temporary, path())) {
            return;
        }
        try {
            Files.createLink(path(), temporary);
        } catch (FileAlreadyExistsException taken) {
            throw taken;
        } catch (IOException noHardLinks) {
            synchronized (RENAMING) {
                Files.move(temporary, path());
                return;
            }
        }
        Files.delete(temporary);
    }
}
