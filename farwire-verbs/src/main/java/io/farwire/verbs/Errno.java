package io.farwire.verbs;

import java.util.Arrays;

/** The Linux error numbers that RDMA calls and sockets report. */
public enum Errno {
    EPERM(1),
    ENOENT(2),
    EINTR(4),
    EIO(5),
    EBADF(9),
    EAGAIN(11),
    ENOMEM(12),
    EACCES(13),
    EFAULT(14),
    EBUSY(16),
    ENODEV(19),
    EINVAL(22),
    ENFILE(23),
    EMFILE(24),
    EFBIG(27),
    ENOSPC(28),
    EPIPE(32),
    ENOSYS(38),
    ENODATA(61),
    EPROTO(71),
    EMSGSIZE(90),
    EPROTONOSUPPORT(93),
    EOPNOTSUPP(95),
    EAFNOSUPPORT(97),
    EADDRINUSE(98),
    EADDRNOTAVAIL(99),
    ENETDOWN(100),
    ENETUNREACH(101),
    ECONNABORTED(103),
    ECONNRESET(104),
    ENOBUFS(105),
    EISCONN(106),
    ENOTCONN(107),
    ETOOMANYREFS(109),
    ETIMEDOUT(110),
    ECONNREFUSED(111),
    EHOSTDOWN(112),
    EHOSTUNREACH(113),
    EINPROGRESS(115),
    /** Any other number. The exception's message has it. */
    UNKNOWN(0);

    private final int code;

    Errno(int code) {
        this.code = code;
    }

    /** The number in C. */
    public int code() {
        return code;
    }

    /** The error with this number, or {@link #UNKNOWN}. */
    public static Errno of(int code) {
        return Arrays.stream(values()).filter(e -> e.code == code).findFirst().orElse(UNKNOWN);
    }
}
