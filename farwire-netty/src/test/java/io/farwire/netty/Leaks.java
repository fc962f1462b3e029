package io.farwire.netty;

import io.farwire.testkit.Await;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.ResourceLeakDetectorFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a class that leaked a buffer, which Netty would only log. */
final class Leaks implements AfterAllCallback {
    private static final BlockingQueue<String> REPORTS = new LinkedBlockingQueue<>();
    private static final AtomicLong SERIAL = new AtomicLong();

    static void install() {
        ResourceLeakDetectorFactory.setResourceLeakDetectorFactory(new ResourceLeakDetectorFactory() {
            @Override
            @SuppressWarnings("deprecation") // The one abstract method.
            public <T> ResourceLeakDetector<T> newResourceLeakDetector(Class<T> type, int interval, long unused) {
                return new ResourceLeakDetector<>(type, interval) {
                    // Netty reports equal records only once.
                    @Override
                    protected Object getInitialHint(String kind) {
                        return SERIAL.incrementAndGet();
                    }

                    @Override
                    protected void reportTracedLeak(String kind, String records) {
                        REPORTS.add(kind + records);
                    }

                    @Override
                    protected void reportUntracedLeak(String kind) {
                        REPORTS.add(kind);
                    }
                };
            }
        });
    }

    /** Leaks one buffer on purpose: once that is reported, the detector works and has seen the older ones. */
    @Override
    public void afterAll(ExtensionContext context) {
        if (context.getRequiredTestClass().getEnclosingClass() != null) {
            return;
        }
        List<String> reports = new ArrayList<>();
        dropBuffer();
        Await.until("the report of a deliberate leak", () -> {
            System.gc();
            ByteBufAllocator.DEFAULT.directBuffer(1).release();
            REPORTS.drainTo(reports);
            return reports.removeIf(report -> report.contains("dropBuffer"));
        });
        Assertions.assertEquals(List.of(), reports, "leaked buffers");
    }

    private static void dropBuffer() {
        var _ = ByteBufAllocator.DEFAULT.directBuffer(1);
    }
}
