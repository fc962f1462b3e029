package io.farwire.internal.os;

import java.io.IOException;

/** A system call failed. The message names the call, the errno, the cause and the fix. */
public final class OsException extends IOException {
    private static final long serialVersionUID = 1;

    private final Errno errno;

    OsException(Syscall call, int number) {
        this(call, number, Errno.of(number));
    }

    private OsException(Syscall call, int number, Errno errno) {
        super("%s failed with %s. %s"
                .formatted(call, errno == Errno.OTHER ? "errno " + number : errno, errno.advice())
                .strip());
        this.errno = errno;
    }

    public Errno errno() {
        return errno;
    }
}
