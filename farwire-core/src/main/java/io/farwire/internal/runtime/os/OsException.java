package io.farwire.internal.runtime.os;

import io.farwire.verbs.Errno;
import java.io.IOException;

/** A system call failed. The message names the call, the errno, the cause and the fix. */
public final class OsException extends IOException {
    private static final long serialVersionUID = 1;

    private final Syscall call;
    private final Errno errno;

    OsException(Syscall call, int number) {
        this(call, number, Errno.of(number));
    }

    private OsException(Syscall call, int number, Errno errno) {
        super("%s failed with %s. %s"
                .formatted(
                        call,
                        errno == Errno.UNKNOWN ? "errno " + number : errno,
                        errno == Errno.EACCES && call == Syscall.RECVMSG
                                ? "A security module forbids passing descriptors. Check the SELinux or AppArmor profile."
                                : Errnos.advice(errno))
                .strip());
        this.call = call;
        this.errno = errno;
    }

    /** Whether {@code bind} or {@code connect} failed, so that a lack of permission is about the address. */
    public boolean isAboutAddress() {
        return call == Syscall.BIND || call == Syscall.CONNECT;
    }

    public Errno errno() {
        return errno;
    }
}
