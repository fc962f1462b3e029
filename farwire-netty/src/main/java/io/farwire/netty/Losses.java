package io.farwire.netty;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.spi.Adapters;
import java.util.stream.Stream;

/** Logs writes that were lost after their channel had closed, when no future is left to fail. */
final class Losses {
    private Losses() {}

    /** A peer that closes without reading chose that, as one does with the last alert of TLS, so it is no warning. */
    static void log(String when, Stream<Throwable> losses) {
        losses.filter(loss -> !(loss instanceof FarwireException known && known.code() == Code.CLOSED_EARLY))
                .findFirst()
                .ifPresent(loss -> Adapters.warn(when + " " + loss.getMessage()));
    }
}
