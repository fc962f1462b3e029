package io.farwire.internal.runtime.failure;

import static java.lang.invoke.MethodType.methodType;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Limits;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * Makes the failures that say whether a retry is safe. Their constructor is private, so that it can gain details
 * without being part of the API, and Java has no access level for "this module".
 */
public final class Verdicts {
    private static final MethodHandle CONSTRUCTOR = findConstructor();

    private Verdicts() {}

    public static FarwireException failure(
            Code code, String message, @Nullable Throwable cause, boolean safeToRetry, @Nullable Limits peerLimits) {
        try {
            return (FarwireException) CONSTRUCTOR.invokeExact(code, message, cause, safeToRetry, peerLimits);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static MethodHandle findConstructor() {
        try {
            return MethodHandles.privateLookupIn(FarwireException.class, MethodHandles.lookup())
                    .findConstructor(
                            FarwireException.class,
                            methodType(
                                    void.class,
                                    Code.class,
                                    String.class,
                                    Throwable.class,
                                    boolean.class,
                                    Limits.class));
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("FarwireException has changed", missing);
        }
    }
}
