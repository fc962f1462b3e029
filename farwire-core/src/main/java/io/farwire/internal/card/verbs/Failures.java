package io.farwire.internal.card.verbs;

import io.farwire.internal.card.CardException;
import io.farwire.verbs.VerbsException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns what the binding throws into the one exception of the card interface. */
final class Failures {
    private Failures() {}

    static <T extends @Nullable Object> T get(Supplier<T> call) {
        try {
            return call.get();
        } catch (VerbsException | IllegalArgumentException | IllegalStateException failure) {
            throw of(failure);
        }
    }

    static void run(Runnable call) {
        try {
            call.run();
        } catch (VerbsException | IllegalArgumentException | IllegalStateException failure) {
            throw of(failure);
        }
    }

    /** Returns whether the call succeeded. */
    static boolean attempt(Runnable call) {
        try {
            run(call);
            return true;
        } catch (CardException _) {
            return false;
        }
    }

    static CardException of(RuntimeException failure) {
        int errno = failure instanceof VerbsException verbs ? verbs.errno().code() : CardException.EINVAL;
        return new CardException(errno, String.valueOf(failure.getMessage()), failure);
    }
}
