package io.farwire.internal.connection.send;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.Memory;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** A range of a file, which a worker reads into pooled memory: the file is never pinned, and no loop meets the disk. */
public record FileRange(FileChannel file, long position, long length) {
    private static final int READ_BYTES = 1 << 24;

    public FileRange {
        Objects.requireNonNull(file);
        if (position < 0 || length < 0) {
            throw new IllegalArgumentException("A file's range cannot be %d bytes at %d.".formatted(length, position));
        }
    }

    /** Each read is an access of {@code guard}, and the result fails with {@code CANCELLED} if that closes first. */
    public CompletableFuture<Void> load(Memory into, Executor workers, AccessGuard guard) {
        CompletableFuture<Void> loaded = new CompletableFuture<>();
        into.retain();
        workers.execute(() -> {
            try {
                if (read(into.base().asSlice(into.offset(), length), guard)) {
                    loaded.complete(null);
                } else {
                    loaded.completeExceptionally(Failures.undelivered(
                            FarwireException.Code.CANCELLED, "The operation was given up before the file was read."));
                }
            } catch (IOException | RuntimeException failure) {
                loaded.completeExceptionally(new FarwireException(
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

    private boolean read(MemorySegment target, AccessGuard guard) throws IOException {
        for (long done = 0; done < length; ) {
            ByteBuffer part =
                    target.asSlice(done, Math.min(length - done, READ_BYTES)).asByteBuffer();
            if (!guard.tryEnter()) {
                return false;
            }
            int bytes;
            try {
                bytes = file.read(part, position + done);
            } finally {
                guard.exit();
            }
            if (bytes < 0) {
                throw new EOFException("it ends before byte " + (position + done));
            }
            done += bytes;
        }
        return true;
    }
}
