package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Stores one sender's tree. The caller's thread answers and writes, and a {@link Committer} waits for the disk. */
final class TreeStore implements RecordParser.Sink, AutoCloseable {
    /** An open offer. One that was refused outright has no place, and an alias has no file. */
    private record Offer(@Nullable Place place, @Nullable FileOffer file) {}

    private static final Offer REFUSED = new Offer(null, null);

    private final Destination destination;
    private final AnswerWriter answers;
    private final Executor syncThreads;
    private final Committer committer;
    private final Deque<Folder> folders = new ArrayDeque<>();
    private final Queue<Offer> offers = new ArrayDeque<>();
    /** How deep the walk is inside a folder that could not be made. */
    private int refusedDepth;
    /** The oldest offer's file, while it arrives. */
    private @Nullable PartialFile partial;

    TreeStore(Path top, boolean overwrite, AnswerWriter answers, Executor syncThreads) throws Failure {
        Folder.create(top);
        this.destination = new Destination(top, overwrite, answers);
        this.answers = answers;
        this.syncThreads = syncThreads;
        try {
            folders.push(Folder.top(destination));
        } catch (Failure e) {
            destination.close();
            throw e;
        }
        this.committer = new Committer(destination, syncThreads);
    }

    @Override
    public void enter(byte[] name, Attributes attributes) throws Failure {
        Folder child = admit(name) == null ? null : folders.element().enter(name, attributes);
        if (child == null) {
            refusedDepth++;
        } else {
            folders.push(child);
        }
    }

    @Override
    public void leave() {
        if (refusedDepth > 0) {
            refusedDepth--;
        } else {
            release(folders.pop());
        }
    }

    @Override
    public void offerFile(byte[] name, Attributes attributes, long size) throws Failure {
        Place place = admit(name);
        if (place == null) {
            refuse();
        } else {
            var file = new FileOffer(place, attributes, size);
            open(place, file);
            file.answer(answers);
        }
    }

    @Override
    public void symlink(byte[] name, Attributes attributes, byte[] target) throws Failure {
        Place place = admit(name);
        answers.answer(
                place != null && Links.storeSymlink(place, attributes, target) ? Answer.ACCEPTED : Answer.REFUSED);
    }

    @Override
    public void offerAlias(byte[] name) throws Failure {
        Place place = admit(name);
        if (place == null) {
            refuse();
        } else {
            open(place, null);
            answers.answer(Answer.ACCEPTED);
        }
    }

    @Override
    public void begin(long kept, long expected) throws Failure {
        committer.throwIfFailed();
        FileOffer offer = oldest(offers.element().file());
        PartialFile file = offer.open(kept, syncThreads);
        partial = file;
        offer.prepare(file, kept, expected);
    }

    @Override
    public void data(ByteBuffer bytes) throws Failure {
        committer.throwIfFailed();
        Objects.requireNonNull(partial).write(bytes);
    }

    @Override
    public void hole(long length) {
        Objects.requireNonNull(partial).skip(length);
    }

    @Override
    public void end() throws Failure {
        PartialFile whole = Objects.requireNonNull(partial);
        whole.finish();
        partial = null;
        settle(whole);
    }

    @Override
    public void abandon() throws Failure {
        if (partial != null) {
            partial.close();
            partial = null;
        }
        settle();
    }

    @Override
    public void same() throws Failure {
        settle(oldest(offers.element().file()).keep());
    }

    @Override
    public void different() throws Failure {
        oldest(offers.element().file()).reportDifference();
        settle();
    }

    @Override
    public void hardLink(List<byte[]> path) throws Failure {
        settle(Links.hardLink(oldest(offers.element().place()), destination.top(), path));
    }

    /** Puts an unfinished file away. If this returns, every other is durable under its name. */
    @Override
    public void close() throws Failure {
        try (destination;
                committer) {
            try {
                if (partial != null) {
                    partial.suspend();
                }
            } finally {
                while (!offers.isEmpty()) {
                    settle();
                }
                while (!folders.isEmpty()) {
                    release(folders.pop());
                }
            }
        }
    }

    /** The place for that name in the current folder. Null if nothing can be stored there, which has then been said. */
    private @Nullable Place admit(byte[] name) throws Failure {
        committer.throwIfFailed();
        if (refusedDepth > 0) {
            return null;
        }
        var place = new Place(destination, folders.element(), name);
        if (Place.isReserved(name)) {
            place.warn(
                    "is named like an unfinished file, and was not stored. Leave it out with --exclude '.farwire-*.part'.");
            return null;
        }
        return place;
    }

    private void open(Place place, @Nullable FileOffer file) {
        place.folder().retain();
        offers.add(new Offer(place, file));
    }

    private void refuse() throws Failure {
        offers.add(REFUSED);
        answers.answer(Answer.REFUSED);
    }

    private void settle(Committer.Step step) {
        committer.add(step);
        settle();
    }

    private void settle() {
        Place place = offers.remove().place();
        if (place != null) {
            release(place.folder());
        }
    }

    private void release(Folder folder) {
        if (folder.release()) {
            committer.add(folder);
        }
    }

    /** A part of the oldest offer, which a sender that heeds its answers always finds there. */
    private static <T> T oldest(@Nullable T part) throws Failure {
        RecordParser.require(part != null, "a file that was refused");
        return Objects.requireNonNull(part);
    }
}
