package io.farwire.internal.runtime.stats;

import io.farwire.PathStats;
import io.farwire.Transport;
import java.util.Optional;

/** {@link PathStats}, copied. */
public record PathSnapshot(Transport transport, Optional<String> device, long bytes, boolean isUp)
        implements PathStats {
    @Override
    public String toString() {
        return transport + device.map(name -> " on " + name).orElse("");
    }
}
