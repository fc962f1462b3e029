package io.farwire.verbs;

/** A native call failed. The message names the call, the errno, the likely cause and the fix. */
public sealed class VerbsException extends RuntimeException permits PostException {
    private static final long serialVersionUID = 1;

    private final String call;
    private final Errno errno;

    VerbsException(String call, Errno errno, String message) {
        super(message);
        this.call = call;
        this.errno = errno;
    }

    /** {@code subject} follows the call's name in the message, as in " of 4096 bytes". */
    VerbsException(String call, String subject, int errno) {
        this(
                call,
                Errno.of(errno),
                "%s%s failed with %s (errno %d). %s"
                        .formatted(call, subject, Errno.of(errno), errno, Advice.on(call, Errno.of(errno)))
                        .strip());
    }

    /** The C function that failed, such as {@code ibv_reg_mr}. */
    public String call() {
        return call;
    }

    /** Why it failed. */
    public Errno errno() {
        return errno;
    }
}
