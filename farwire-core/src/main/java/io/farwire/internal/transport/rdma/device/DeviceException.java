package io.farwire.internal.transport.rdma.device;

import io.farwire.verbs.Errno;
import org.jspecify.annotations.Nullable;

/** A call to the card failed. The message names the call, the likely cause and the fix. */
public final class DeviceException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final Errno errno;

    public DeviceException(Errno errno, String message) {
        this(errno, message, null);
    }

    public DeviceException(Errno errno, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errno = errno;
    }

    /** Whether this host is short of memory, descriptors or the card's resources, which says nothing of a device or a peer. */
    public boolean isShortage() {
        return isShortage(errno);
    }

    public static boolean isShortage(Errno errno) {
        return errno == Errno.ENOMEM
                || errno == Errno.ENFILE
                || errno == Errno.EMFILE
                || errno == Errno.ENOSPC
                || errno == Errno.ENOBUFS;
    }

    public Errno errno() {
        return errno;
    }
}
