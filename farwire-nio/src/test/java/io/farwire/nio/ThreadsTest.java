package io.farwire.nio;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.nio.internal.runtime.Daemons;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** The provider's own threads. */
final class ThreadsTest {
    @Test
    void theyKeepNoClassLoaderOfTheThreadThatStartedThem() throws Exception {
        WeakReference<ClassLoader> plugIn = connectFromAPlugIn();
        Await.until("the loader to be collected", () -> {
            System.gc();
            return plugIn.refersTo(null);
        });
    }

    private static WeakReference<ClassLoader> connectFromAPlugIn() throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[0])) {
            Io.Call.start(() -> {
                        Thread.currentThread().setContextClassLoader(loader);
                        // Settings that no other test has, so that the provider and its threads are new.
                        var provider = ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS, "max-handshakes", "77");
                        try (ProviderFixture fixture =
                                new ProviderFixture(provider, ProviderFixture.LOOPBACK, Transport.SHM)) {
                            return fixture.pair();
                        }
                    })
                    .result();
            return new WeakReference<>(loader);
        }
    }

    @Test
    void noFailureEndsOne() throws Exception {
        AtomicInteger steps = new AtomicInteger();
        CompletableFuture<Integer> survived = new CompletableFuture<>();
        Daemons.repeat("failing-on-purpose", () -> {
            switch (steps.getAndIncrement()) {
                case 0 -> throw new OutOfMemoryError("on purpose");
                case 1 -> throw new IOException("on purpose");
                case 2 -> throw new NoClassDefFoundError("on purpose");
                default -> {
                    survived.complete(steps.get());
                    LockSupport.park();
                }
            }
        });
        assertThat(survived.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS)).isEqualTo(4);
    }
}
