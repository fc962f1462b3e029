package io.farwire.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.channels.FileChannel;

/** A file that was there already. It is synced like the others, since whoever wrote it may not have. */
record KeptFile(Place place, boolean needsSync) implements Committer.Step {
    @Override
    public boolean holdsDescriptor() {
        return false;
    }

    @Override
    public void sync() throws Failure {
        try (FileChannel channel = FileChannel.open(place.path(), NOFOLLOW_LINKS)) {
            channel.force(true);
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    @Override
    public void commit() {
        place.discardLeftovers();
    }

    @Override
    public void close() {}
}
