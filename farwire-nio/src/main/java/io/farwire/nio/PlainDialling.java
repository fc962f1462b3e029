package io.farwire.nio;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A TCP connect that is under way, with nothing to follow. */
record PlainDialling(PlainConduit conduit) implements Dialling {
    @Override
    public @Nullable Conduit finish() throws IOException {
        return conduit.tcp().finishConnect() ? conduit : null;
    }

    @Override
    public void cancel() throws IOException {
        conduit.close();
    }
}
