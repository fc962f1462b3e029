package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.RawNames;
import io.farwire.cli.files.Sources.Entry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * Offers what a walk finds, and settles each offer once the receiver has answered it. The walk keeps ahead, so that the
 * answers are there when they are needed. What cannot be copied faithfully is reported, and the rest goes on.
 */
final class TreeReader implements Sources.Visitor {
    /** Learns how the reading goes. */
    interface Observer {
        /** So many bytes were read, to send or to compare. */
        void advanced(long bytes);

        /** A file or a link is done with. Its holes, and whatever else was not read, are the rest of its size. */
        void settled(long size);

        void warn(String complaint);
    }

    /** What is left to do for an entry when its answer has come. */
    private interface Settlement {
        void run(Answer answer) throws IOException;
    }

    private record Unsettled(long size, Settlement settlement) {}

    /** A file with several names. */
    private static final class LinkGroup {
        final Entry first;
        int namesSeen = 1;
        boolean stored;

        LinkGroup(Entry first) {
            this.first = first;
        }
    }

    /** Bounds the time between a file's offer and its reading, in which it must not change. */
    private static final long MAX_OFFERED_BYTES = 64 << 20;
    /** A stream may be anything, so it is its owner's alone. */
    private static final int INPUT_MODE = 0600;

    private final RecordWriter writer;
    private final AnswerReader answers;
    private final Observer observer;
    private final ContentSender content;
    private final Queue<Unsettled> unsettled = new ArrayDeque<>();
    private final Map<Stat.Inode, LinkGroup> linkGroups = new HashMap<>();
    private long offeredBytes;
    private long flawed;

    TreeReader(RecordWriter writer, AnswerReader answers, Observer observer) {
        this.writer = writer;
        this.answers = answers;
        this.observer = observer;
        this.content = new ContentSender(writer, answers, observer::advanced);
    }

    /** Sends everything, and returns the totals. See {@link Sources#walk} for {@code destination}. */
    TransferTotals send(Sources sources, String destination) throws IOException {
        sources.walk(this, destination);
        settleDownTo(0, 0);
        return writer.finish(flawed);
    }

    @Override
    public void enter(Entry folder) throws IOException {
        reportBits(folder, Attributes.SET_USER_ID);
        writer.enter(folder.name(), folder.stat().attributes());
    }

    @Override
    public void leave() throws IOException {
        writer.leave();
    }

    @Override
    public void entry(Entry entry) throws IOException {
        LinkGroup known = entry.followed() ? null : linkGroups.get(entry.stat().inode());
        if (known != null && entry.stat().isUnchangedSince(known.first.stat())) {
            offerAlias(entry, known);
            return;
        }
        var group = new LinkGroup(entry);
        if (!entry.followed() && entry.stat().links() > 1) {
            linkGroups.put(entry.stat().inode(), group);
        }
        if (entry.stat().isSymlink()) {
            sendSymlink(entry, group);
        } else {
            writer.offerFile(
                    entry.name(), entry.stat().attributes(), entry.stat().size());
            await(entry.stat().size(), answer -> group.stored = settleFile(entry, answer));
        }
    }

    @Override
    public void input(Sources.Input input) throws IOException {
        byte[] name = RawNames.lastName(input.name());
        writer.offerFile(name, new Attributes(INPUT_MODE, Instant.now()), Records.UNKNOWN_SIZE);
        await(0, answer -> {
            if (isAccepted(answer)) {
                attempt(input.name(), () -> content.send(name, input.channel()));
            } else {
                writer.abandon();
            }
        });
    }

    @Override
    public void skip(Path path, String reason) {
        report("Skipped '" + path + "': " + reason);
    }

    private void sendSymlink(Entry link, LinkGroup group) throws IOException {
        byte[] target;
        try {
            target = Libc.readLink(link.path());
        } catch (IOException e) {
            skip(link.path(), Failure.reason(e));
            return;
        }
        writer.symlink(link.name(), link.stat().attributes(), target);
        await(link.stat().size(), answer -> group.stored = isAccepted(answer));
    }

    private void offerAlias(Entry alias, LinkGroup group) throws IOException {
        if (++group.namesSeen >= alias.stat().links()) {
            linkGroups.remove(alias.stat().inode());
        }
        writer.offerAlias(alias.name());
        await(alias.stat().size(), answer -> {
            if (!isAccepted(answer)) {
                writer.abandon();
            } else if (group.stored) {
                writer.hardLink(names(group.first.stored()));
            } else {
                writer.abandon();
                skip(alias.path(), "It is a hard link to '" + group.first.path() + "', which was not stored.");
            }
        });
    }

    /** Returns whether the receiver will have the file. */
    private boolean settleFile(Entry file, Answer answer) throws IOException {
        boolean stored = attempt(file.path(), () -> content.send(file, answer));
        if (stored) {
            reportBits(file, Attributes.SET_ID_BITS);
        }
        return stored;
    }

    private interface Attempt {
        boolean run() throws IOException;
    }

    /** A {@link Failure} is the connection's, and ends the transfer. Any other exception concerns only this path. */
    private boolean attempt(Path path, Attempt attempt) throws Failure {
        try {
            return attempt.run();
        } catch (Failure e) {
            throw e;
        } catch (IOException e) {
            writer.abandon();
            skip(path, Failure.reason(e));
            return false;
        }
    }

    private void await(long size, Settlement settlement) throws IOException {
        unsettled.add(new Unsettled(size, settlement));
        offeredBytes += size;
        if (unsettled.size() == Records.MAX_OPEN_OFFERS || offeredBytes > MAX_OFFERED_BYTES) {
            settleDownTo(Records.MAX_OPEN_OFFERS / 2, MAX_OFFERED_BYTES / 2);
        }
    }

    private void settleDownTo(int entries, long bytes) throws IOException {
        writer.flush();
        while (unsettled.size() > entries || offeredBytes > bytes) {
            Unsettled oldest = unsettled.remove();
            offeredBytes -= oldest.size();
            oldest.settlement().run(answers.answer());
            observer.settled(oldest.size());
        }
    }

    private void reportBits(Entry entry, int refusedBits) {
        if ((entry.stat().mode() & refusedBits) != 0) {
            report("Sent '" + entry.path()
                    + "' without its set-user-ID or set-group-ID bit, which no receiver honours.");
        }
    }

    private void report(String complaint) {
        flawed++;
        observer.warn(complaint);
    }

    /** For what has no content to compare. */
    private static boolean isAccepted(Answer answer) throws Failure {
        if (answer != Answer.ACCEPTED && answer != Answer.REFUSED) {
            throw AnswerReader.senseless();
        }
        return answer == Answer.ACCEPTED;
    }

    private static List<byte[]> names(Path path) {
        List<byte[]> names = new ArrayList<>();
        for (int i = 0; i < path.getNameCount(); i++) {
            names.add(RawNames.lastName(path.getName(i)));
        }
        return names;
    }
}
