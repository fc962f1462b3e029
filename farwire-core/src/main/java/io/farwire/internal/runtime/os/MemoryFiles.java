package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.verbs.Errno;

/** Anonymous files for sharing memory, for the thread of the {@link Sockets} that this is made from. */
public final class MemoryFiles {
    private static final int MFD_CLOEXEC = 1;
    private static final int MFD_ALLOW_SEALING = 2;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_GET_SEALS = 1034;
    /** F_SEAL_SEAL, F_SEAL_SHRINK and F_SEAL_GROW. */
    private static final int FIXED_SIZE = 1 | 2 | 4;

    private static final long TMPFS_MAGIC = 0x01021994;
    private static final int SEEK_END = 2;
    private final Kernel kernel;

    public MemoryFiles(Sockets sockets) {
        this.kernel = sockets.kernel;
    }

    /** A file of zeroes that can still change size. It takes memory only where it is touched. */
    public int create(long bytes) throws OsException {
        kernel.scratch.setString(0, "farwire");
        int file = (int) kernel.require(
                Syscall.MEMFD_CREATE, kernel.scratch.address(), MFD_CLOEXEC | MFD_ALLOW_SEALING, 0, 0, 0);
        try {
            kernel.require(Syscall.FTRUNCATE, file, bytes, 0, 0, 0);
            return file;
        } catch (OsException | OutOfMemoryError failure) {
            Kernel.close(file);
            throw failure;
        }
    }

    public void seal(int file) throws OsException {
        kernel.require(Syscall.FCNTL, file, F_ADD_SEALS, FIXED_SIZE, 0, 0);
    }

    /**
     * Whether a peer's descriptor is ordinary memory of this size for good. Touching anything else can fault or block:
     * a file can shrink, huge pages can run out, and a user's file system can take for ever.
     */
    public boolean isSealedAt(int file, long bytes) throws OsException {
        long seals = kernel.call(Syscall.FCNTL, file, F_GET_SEALS, 0, 0, 0);
        // These two are how the kernel says that it is not such a file. Any other failure is this end's.
        if (Errnos.is(seals, Errno.EINVAL) || Errnos.is(seals, Errno.EBADF)) {
            return false;
        }
        if ((Kernel.check(Syscall.FCNTL, seals) & FIXED_SIZE) != FIXED_SIZE) {
            return false;
        }
        kernel.require(Syscall.FSTATFS, file, kernel.scratch.address(), 0, 0, 0);
        return kernel.scratch.get(JAVA_LONG, 0) == TMPFS_MAGIC
                && kernel.require(Syscall.LSEEK, file, 0, SEEK_END, 0, 0) == bytes;
    }

    /** The mapping outlives the descriptor. */
    public Mapping map(int file, long bytes) throws OsException {
        return Mapping.of(kernel, file, bytes);
    }
}
