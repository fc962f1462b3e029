package io.farwire.verbs;

import io.farwire.verbs.internal.Function;

/** Makes control calls, and turns their failures into exceptions. */
final class Calls {
    private Calls() {}

    static long call(Function function, long... arguments) {
        return check(function, "", attempt(function, arguments));
    }

    static Function.Result attempt(Function function, long... arguments) {
        return attemptAt(function.address(), function, arguments);
    }

    /** A function that the library or the provider lacks fails with ENOSYS. */
    static Function.Result attemptAt(long target, Function function, long... arguments) {
        return target == 0 ? Function.Result.ofFailure(Errno.ENOSYS.code()) : function.callAt(target, arguments);
    }

    static long check(Function function, String subject, Function.Result result) {
        if (result.failed()) {
            throw new VerbsException(function.symbol(), subject, result.errno());
        }
        return result.value();
    }

    static boolean failedWith(Function.Result result, Errno errno) {
        return result.failed() && result.errno() == errno.code();
    }

    static void destroy(Function function, long handle) {
        checkDestroyed(function, attempt(function, handle));
    }

    /** EIO means that the device was removed, and the kernel has already destroyed the object. */
    static void checkDestroyed(Function function, Function.Result result) {
        if (!failedWith(result, Errno.EIO)) {
            check(function, "", result);
        }
    }

    /** The constant whose ordinal is its value in C, or the last one, which stands for all the rest. */
    static <E extends Enum<E>> E decode(E[] constants, int value) {
        return constants[value >= 0 && value < constants.length ? value : constants.length - 1];
    }

    /** Guards an argument that C would silently truncate. */
    static int inRange(String what, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    "The %s must be from %d to %d, not %d.".formatted(what, least, most, value));
        }
        return value;
    }
}
