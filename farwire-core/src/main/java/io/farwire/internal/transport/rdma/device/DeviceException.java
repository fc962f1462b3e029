package io.farwire.internal.transport.rdma.device;

import org.jspecify.annotations.Nullable;

/** A call to the card failed. The message names the call, the likely cause and the fix. */
public final class DeviceException extends RuntimeException {
    public static final int EPERM = 1;
    public static final int EIO = 5;
    public static final int ENOMEM = 12;
    public static final int EFAULT = 14;
    public static final int EBUSY = 16;
    public static final int ENODEV = 19;
    public static final int EINVAL = 22;
    public static final int ENFILE = 23;
    public static final int EMFILE = 24;
    public static final int ENOSPC = 28;
    public static final int EOPNOTSUPP = 95;
    public static final int EADDRINUSE = 98;
    public static final int EADDRNOTAVAIL = 99;
    public static final int ENETUNREACH = 101;
    public static final int ECONNRESET = 104;
    public static final int ENOBUFS = 105;
    public static final int ETIMEDOUT = 110;
    public static final int ECONNREFUSED = 111;
    public static final int EHOSTUNREACH = 113;

    private static final long serialVersionUID = 1;

    private final int errno;

    public DeviceException(int errno, String message) {
        this(errno, message, null);
    }

    public DeviceException(int errno, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errno = errno;
    }

    /** Whether this host is short of memory, descriptors or the card's resources, which says nothing of a device or a peer. */
    public boolean isShortage() {
        return isShortage(errno);
    }

    public static boolean isShortage(int errno) {
        return errno == ENOMEM || errno == ENFILE || errno == EMFILE || errno == ENOSPC || errno == ENOBUFS;
    }

    /** Linux's error number. */
    public int errno() {
        return errno;
    }
}
