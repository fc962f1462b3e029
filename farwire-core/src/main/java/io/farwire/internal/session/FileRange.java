package io.farwire.internal.session;

import io.farwire.FarwireException;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.wire.Verdicts;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** A range of a file, which a worker reads into pooled memory: the file is never pinned, and no loop meets the disk. */
record FileRange(FileChannel file, long position, long length) {
    private static final int READ_BYTES = 1 << 24;

    FileRange {
        Objects.requireNonNull(file);
        if (position < 0 || length < 0) {
            throw new IllegalArgumentException("A file's range cannot be %d bytes at %d.".formatted(length, position));
        }
    }

    CompletableFuture<Void> load(Memory into, Executor workers) {
        CompletableFuture<Void> loaded = new CompletableFuture<>();
        into.retain();
        workers.execute(() -> {
            try {
                read(into.base().asSlice(into.offset(), length));
                loaded.complete(null);
            } catch (IOException | RuntimeException failure) {
                loaded.completeExceptionally(Verdicts.failure(
                        FarwireException.Code.LOCAL_ERROR,
                        "Reading %d bytes at %d of the file failed: %s".formatted(length, position, failure),
                        failure,
                        true,
                        null));
            } finally {
                into.release();
            }
        });
        return loaded;
    }

    private void read(MemorySegment target) throws IOException {
        for (long done = 0; done < length; ) {
            ByteBuffer part =
                    target.asSlice(done, Math.min(length - done, READ_BYTES)).asByteBuffer();
            int bytes = file.read(part, position + done);
            if (bytes < 0) {
                throw new EOFException("it ends before byte " + (position + done));
            }
            done += bytes;
        }
    }
}
