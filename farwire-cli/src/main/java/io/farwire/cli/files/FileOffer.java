package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A file that a sender has offered: what the receiver holds of it, and so what the sender may do next. */
final class FileOffer {
    private final Place place;
    private final Attributes attributes;
    private final long size;
    private Answer answer = Answer.REFUSED;
    private @Nullable Stat present;
    private @Nullable Path claimed;
    private long claimedBytes;

    FileOffer(Place place, Attributes attributes, long size) {
        this.place = place;
        this.attributes = attributes;
        this.size = size;
    }

    /** Looks at what is there, and answers. */
    void answer(AnswerWriter answers) throws Failure {
        Stat found = place.find();
        present = found;
        boolean mayReplace = place.mayReplace(found);
        if (mayReplace && size >= PartialFile.LARGE_BYTES) {
            Path ours = place.temporary();
            claimedBytes = place.claimLeftover(size, ours);
            if (claimedBytes > 0) {
                claimed = ours;
                give(Answer.PARTIAL, answers);
                answers.length(claimedBytes);
                sendDigest(ours, claimedBytes, answers);
                return;
            }
        }
        if (found != null && couldBeTheSame(found)) {
            give(mayReplace ? Answer.REPLACEABLE : Answer.PRESENT, answers);
            sendDigest(place.path(), size, answers);
        } else if (mayReplace) {
            give(Answer.ACCEPTED, answers);
        } else {
            warnOfRefusal(found);
            give(Answer.REFUSED, answers);
        }
    }

    /** Opens the file, to go on after its first {@code kept} bytes. The caller must then call {@link #prepare}. */
    PartialFile open(long kept, Executor syncThreads) throws Failure {
        RecordParser.require(answer != Answer.REFUSED && answer != Answer.PRESENT, "a file that was refused");
        RecordParser.require(kept == 0 || kept == claimedBytes, "the rest of a file whose start is not here");
        return claimed == null
                ? PartialFile.create(place, attributes, syncThreads)
                : PartialFile.reopen(place, claimed, attributes, syncThreads);
    }

    void prepare(PartialFile file, long kept, long expected) throws Failure {
        if (size >= PartialFile.LARGE_BYTES) {
            file.makeResumable(kept);
        }
        file.expect(expected);
    }

    /** The content is the same, so only the mode and the time may be left to set. */
    KeptFile keep() throws Failure {
        RecordParser.require(answer == Answer.PRESENT || answer == Answer.REPLACEABLE, "a match with no file");
        if (present != null && !attributes.equals(present.attributes())) {
            place.applyInPlace(attributes);
        }
        return new KeptFile(place, !place.folder().volume().deferSync());
    }

    void reportDifference() {
        place.warnOfClash(present);
    }

    private boolean couldBeTheSame(Stat found) {
        return found.isFile()
                && found.size() == size
                && attributes.canBeGivenTo(found)
                && Files.isReadable(place.path());
    }

    private void warnOfRefusal(@Nullable Stat found) {
        boolean uncompared =
                found != null && found.isFile() && (size == Records.UNKNOWN_SIZE || !Files.isReadable(place.path()));
        if (uncompared) {
            place.warn("already exists, and cannot be compared. " + Destination.HOW_TO_REPLACE);
        } else {
            place.warnOfClash(found);
        }
    }

    private void give(Answer given, AnswerWriter answers) throws Failure {
        answer = given;
        answers.answer(given);
    }

    private void sendDigest(Path file, long length, AnswerWriter answers) throws Failure {
        if (length >= PartialFile.LARGE_BYTES) {
            answers.flush();
        }
        try {
            answers.digest(ContentDigest.of(file, length, _ -> answers.requireSender()));
        } catch (IOException e) {
            throw Failure.cannot("read '" + place.shown() + "'", e);
        }
    }
}
