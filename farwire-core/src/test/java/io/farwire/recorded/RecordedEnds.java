package io.farwire.recorded;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.Settings;
import io.farwire.internal.runtime.config.Config;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** What the ends in a recording have in common. Every value that reaches the wire is set here, not by a default. */
public final class RecordedEnds {
    public static final String CLIENT = "client";
    public static final String SERVER = "server";

    private RecordedEnds() {}

    /** Each limit differs from the others, so that two fields cannot swap unseen. */
    public static Config settings(String... keys) {
        Settings.Builder settings = Settings.builder()
                .set("rdma.buffer-size", "1 KiB")
                .set("rdma.credits", "2")
                .set("rdma.read-depth", "9")
                .set("max-operations", "3")
                .set("max-requests", "5")
                .set("max-grants", "6")
                .set("rdma.slots", "7")
                .set("large-message", "4 KiB")
                .set("rdma.slot-arena", "16 KiB")
                .set("receive-window", "64 KiB")
                .set("max-message", "1 MiB")
                .set("shm.ring-size", "256 KiB")
                .set("idle-timeout", "50 min");
        Arrays.stream(keys).forEach(key -> settings.key(key.getBytes(UTF_8)));
        return (Config) settings.build();
    }

    /** Gives the bytes {@code first}, {@code first + 1} and so on. */
    public static RandomGenerator counting(int first) {
        return new RandomGenerator() {
            private int next = first;

            @Override
            public long nextLong() {
                long value = 0;
                for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
                    value |= (next++ & 0xFFL) << shift;
                }
                return value;
            }
        };
    }
}
