package io.farwire.internal.wire;

import io.farwire.Fallback;
import io.farwire.Transport;

/** What kept a connection off a transport, as this end found it or as the peer told it. */
public record SkippedTransport(Transport transport, Reason reason, String detail) implements Fallback {
    @Override
    public String toString() {
        return transport + ": " + detail;
    }
}
