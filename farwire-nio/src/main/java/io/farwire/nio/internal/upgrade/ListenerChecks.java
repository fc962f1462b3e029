package io.farwire.nio.internal.upgrade;

import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.spi.SocketSettings;
import io.farwire.spi.SystemCalls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Tells an upgrade listener that is slow from one that will never lead to the server, by asking a kernel rather than waiting for
 * a program. Each answer says whether to go on waiting. Any thread.
 */
public final class ListenerChecks {
    /** An upgrade listener is slow after this part of {@code upgrade-timeout}. */
    private static final int PARTS_OF_TIMEOUT = 100;

    /** Long enough for a burst of connects to share one check. */
    private static final long KEEP_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final int MAX_CHECKS = 1024;

    private record LocalListener(SystemCalls.Credentials owner, InetSocketAddress server) {}

    private record Check(CompletableFuture<Boolean> answer, long until) {}

    public final long slowNanos;

    private final long timeoutNanos;
    private final LinkedHashMap<Object, Check> checks = new LinkedHashMap<>();

    ListenerChecks(SocketSettings config) {
        timeoutNanos = config.upgradeTimeout().toNanos();
        slowNanos = timeoutNanos / PARTS_OF_TIMEOUT;
    }

    /** Whether the process behind an upgrade listener on this host may be the TCP server's. */
    CompletableFuture<Boolean> belongsToServer(
            ProgressThread progressThread, SystemCalls.Credentials owner, InetSocketAddress server) {
        return share(
                new LocalListener(owner, server),
                () -> CompletableFuture.supplyAsync(
                        () -> ListenerOwner.mayBe(owner, server), progressThread.node.workers()));
    }

    /** Whether the server's host answers on the fabric, so that it would have refused an upgrade listener that it does not have. */
    public CompletableFuture<Boolean> isOnFabric(ProgressThread progressThread, AddressPair ends) {
        return share(
                ends.remote().getAddress(), () -> FabricProbe.start(progressThread, ends, slowNanos, timeoutNanos));
    }

    private interface Starter {
        CompletableFuture<Boolean> start() throws IOException;
    }

    private synchronized CompletableFuture<Boolean> share(Object target, Starter starter) {
        long now = System.nanoTime();
        Check check = checks.get(target);
        if (check == null || (check.answer.isDone() && check.until - now <= 0)) {
            try {
                check = new Check(starter.start(), now + KEEP_NANOS);
            } catch (IOException shortOfDescriptors) {
                return CompletableFuture.completedFuture(false);
            }
            checks.putLast(target, check);
            if (checks.size() > MAX_CHECKS) {
                checks.pollFirstEntry();
            }
        }
        return check.answer;
    }
}
