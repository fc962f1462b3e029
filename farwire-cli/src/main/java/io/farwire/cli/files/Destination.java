package io.farwire.cli.files;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Where one transfer stores: the top folder, its rule for what is there already, and the file systems below it. */
final class Destination implements AutoCloseable {
    static final String HOW_TO_REPLACE = "To replace it, start 'farwire receive' with --overwrite.";

    private final Path top;
    private final boolean overwrite;
    private final AnswerWriter answers;
    private final TemporaryNames temporaryNames = new TemporaryNames();
    private final Map<Long, Volume> volumes = new ConcurrentHashMap<>();

    /** The files that took a name while this transfer's was on its way. Only the committer's thread uses it. */
    private final Set<Stat.Inode> clashes = new HashSet<>();

    Destination(Path top, boolean overwrite, AnswerWriter answers) {
        this.top = top;
        this.overwrite = overwrite;
        this.answers = answers;
    }

    Path top() {
        return top;
    }

    boolean overwrite() {
        return overwrite;
    }

    /** A new path in that folder, for what is to get that name. */
    Path temporary(Folder folder, byte[] name) {
        return folder.path().resolve(temporaryNames.next(name));
    }

    Volume volume(Path folder, Stat stat) {
        return volumes.computeIfAbsent(stat.inode().device(), _ -> new Volume(folder));
    }

    /** Makes durable all that was {@linkplain Volume#deferSync() deferred}. */
    void syncVolumes() throws IOException {
        for (Volume volume : volumes.values()) {
            volume.sync();
        }
    }

    Set<Stat.Inode> clashes() {
        return clashes;
    }

    void warn(String complaint) {
        answers.warn(complaint);
    }

    void warnOfAttributes(String shown, String why) {
        warn("Cannot keep the mode or the time of '" + shown + "': " + why);
    }

    @Override
    public void close() {
        volumes.values().forEach(Volume::close);
        temporaryNames.close();
    }
}
