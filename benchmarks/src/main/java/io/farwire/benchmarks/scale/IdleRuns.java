package io.farwire.benchmarks.scale;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.JvmPair;
import java.util.HashMap;
import java.util.Map;

/** The runs of one suite in which connections carry a few requests and then lie idle. Rows with the same count share Netty's run. */
final class IdleRuns {
    static final String NETTY = "Netty epoll";

    /** Netty has no periodic work to wait for. */
    private static final int NETTY_SECONDS = 3;

    private final Bench bench;
    private final int requestBytes;
    private final int settleSeconds;
    private final int seconds;
    private final Map<Integer, Contender> netty = new HashMap<>();

    /** Farwire's connections are left to settle, and then watched for {@code seconds}. */
    IdleRuns(Bench bench, int requestBytes, int settleSeconds, int seconds) {
        this.bench = bench;
        this.requestBytes = requestBytes;
        this.settleSeconds = settleSeconds;
        this.seconds = seconds;
    }

    static JvmPair nettyJvms(Bench bench) {
        return bench.jvms("-Dio.netty.leakDetection.level=disabled", "--sun-misc-unsafe-memory-access=allow");
    }

    Contender netty(Crowd crowd) {
        return netty.computeIfAbsent(
                crowd.count(),
                _ -> nettyJvms(bench).once(NETTY, EpollScaleProgram.class, job(crowd, NETTY_SECONDS, NETTY_SECONDS)));
    }

    /** @param words the rest of the job */
    Contender ours(JvmPair jvms, Class<? extends ScaleProgram> program, Crowd crowd, String words) {
        return jvms.once(crowd.count() + " " + words, program, job(crowd, settleSeconds, seconds) + " " + words);
    }

    private String job(Crowd crowd, int settle, int span) {
        return "work=idle size=" + requestBytes + " count=" + crowd.count() + " settle=" + settle + " seconds=" + span;
    }
}
