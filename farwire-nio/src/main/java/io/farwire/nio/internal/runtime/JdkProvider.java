package io.farwire.nio.internal.runtime;

import java.nio.channels.spi.SelectorProvider;
import sun.nio.ch.DefaultSelectorProvider;

/** The provider that the program would have had without Farwire's. */
public final class JdkProvider {
    private JdkProvider() {}

    public static SelectorProvider get() {
        try {
            return DefaultSelectorProvider.get();
        } catch (IllegalAccessError denied) {
            throw new IllegalStateException(
                    "Farwire's NIO provider needs --add-exports=java.base/sun.nio.ch=ALL-UNNAMED, or its jar as a -javaagent.",
                    denied);
        }
    }
}
