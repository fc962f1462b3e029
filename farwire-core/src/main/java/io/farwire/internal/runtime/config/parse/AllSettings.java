package io.farwire.internal.runtime.config.parse;

import static io.farwire.internal.runtime.config.parse.ValueParsers.anyOr;
import static io.farwire.internal.runtime.config.parse.ValueParsers.count;
import static io.farwire.internal.runtime.config.parse.ValueParsers.flag;
import static io.farwire.internal.runtime.config.parse.ValueParsers.intSize;
import static io.farwire.internal.runtime.config.parse.ValueParsers.name;
import static io.farwire.internal.runtime.config.parse.ValueParsers.network;
import static io.farwire.internal.runtime.config.parse.ValueParsers.oneOf;
import static io.farwire.internal.runtime.config.parse.ValueParsers.path;
import static io.farwire.internal.runtime.config.parse.ValueParsers.powerOfTwoSize;
import static io.farwire.internal.runtime.config.parse.ValueParsers.size;
import static io.farwire.internal.runtime.config.parse.ValueParsers.someOf;
import static io.farwire.internal.runtime.config.parse.ValueParsers.time;
import static io.farwire.internal.runtime.config.parse.ValueParsers.wordOr;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Every setting. A test holds the table in docs/settings.md to these declarations. */
public final class AllSettings {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;
    private static final int GIB = 1024 * MIB;
    private static final long TIB = 1024L * GIB;
    private static final Duration DAY = Duration.ofDays(1);
    private static final ValueParser<Duration> TIMEOUT = time(Duration.ofMillis(1), DAY);

    /** Filled while this class is initialized, and never after. */
    private static final List<Setting<?>> ALL = new ArrayList<>();

    public static final Setting<Optional<Integer>> LOOPS = key(
            "loops",
            "auto",
            wordOr("auto", count(1, 256)),
            "The most loop threads that the node starts, each when all before it have a connection. With auto it is half the cores, from 1 to 16.");
    public static final Setting<Boolean> BIND_LOOPS = key(
            "bind-loops",
            "true",
            flag(),
            "Whether the node's own loops keep to the NUMA nodes that have cards. Threads that a callback starts inherit that.");
    public static final Setting<WaitPolicy> WAIT =
            key("wait", "adaptive", oneOf(WaitPolicy.class), "What a loop does when it has no work.");
    public static final Setting<Duration> SPIN_TIME =
            key("spin-time", "100 us", time(Duration.ZERO, DAY), "How long an adaptive loop spins after traffic.");
    public static final Setting<Set<Transport>> TRANSPORTS =
            key("transports", "shm, rdma, tcp", someOf(Transport.class), "The transports that `host:port` may use.");
    public static final Setting<Boolean> NATIVE =
            key("native", "true", flag(), "False makes no native call, as off Linux, and so leaves only TCP.");
    public static final Setting<Optional<Path>> KEY_FILE = key(
            "key-file",
            "none",
            wordOr("none", path()),
            "The shared keys, of which a peer must prove one. With them, connections are encrypted.");
    public static final Setting<Optional<Path>> TLS_CERTIFICATE = key(
            "tls.certificate",
            "none",
            wordOr("none", path()),
            "This node's certificate, and then its issuers', in PEM. With it, connections are encrypted.");
    public static final Setting<Optional<Path>> TLS_PRIVATE_KEY =
            key("tls.private-key", "none", wordOr("none", path()), "The certificate's private key, in PEM.");
    public static final Setting<Optional<Path>> TLS_CA = key(
            "tls.ca",
            "none",
            wordOr("none", path()),
            "The authorities, in PEM, of which one must have signed a peer's certificate.");
    public static final Setting<Boolean> TRUSTED_FABRIC = key(
            "trusted-fabric",
            "false",
            flag(),
            "If both ends set it, they authenticate each other but encrypt no data, and so keep the zero-copy paths.");

    public static final Setting<Duration> CONNECT_TIMEOUT = key(
            "connect-timeout", "20 s", TIMEOUT, "The time for a whole connect, and for a handshake at the listener.");
    public static final Setting<Duration> UPGRADE_TIMEOUT = key(
            "upgrade-timeout",
            "2 s",
            TIMEOUT,
            "How long a new path may stay silent, while the peer answers over TCP, before it is passed over.");
    public static final Setting<Duration> IDLE_TIMEOUT = key(
            "idle-timeout", "1 min", time(Duration.ZERO, DAY), "How long a peer may stay silent; 0 waits for ever.");
    public static final Setting<Duration> CLOSE_TIMEOUT =
            key("close-timeout", "10 s", TIMEOUT, "How long a close waits for a peer whose application takes nothing.");
    public static final Setting<Duration> REVOKE_TIMEOUT = key(
            "revoke-timeout",
            "5 s",
            TIMEOUT,
            "How long a peer may keep a revoked grant, or a card the buffers of a cancelled transfer.");

    public static final Setting<Optional<Long>> MAX_MEMORY = key(
            "max-memory",
            "auto",
            wordOr("auto", size(MIB, 1024 * TIB)),
            "The node's memory budget for messages, past which peers wait; auto follows the JVM's and the container's limits.");
    public static final Setting<Long> MAX_MESSAGE =
            key("max-message", "64 MiB", size(KIB, TIB), "The largest message received.");
    public static final Setting<Integer> MAX_CONNECTIONS =
            key("max-connections", "16384", count(1, 1 << 24), "Connections accepted by one listener and still open.");
    public static final Setting<Integer> MAX_HANDSHAKES = key(
            "max-handshakes",
            "4096",
            count(1, 1 << 20),
            "Unfinished handshakes of one listener, and never more than half of `ulimit -n`.");
    public static final Setting<Integer> MAX_REQUESTS =
            key("max-requests", "1024", count(1, 1 << 20), "Unanswered requests on one of a peer's lanes.");
    public static final Setting<Integer> MAX_OPERATIONS =
            key("max-operations", "1024", count(1, 1 << 14), "Region operations in flight on one connection.");
    public static final Setting<Integer> MAX_GRANTS =
            key("max-grants", "1024", count(1, 1 << 20), "Grants on one connection, each way.");
    public static final Setting<Long> MAX_RETAINED = key(
            "max-retained",
            "64 MiB",
            size(1, TIB),
            "Bytes of one lane's messages that the application may hold before delivery waits.");
    public static final Setting<Integer> RECEIVE_WINDOW = key(
            "receive-window",
            "1 MiB",
            intSize(4 * KIB, 256 * MIB),
            "Bytes that a peer may send on one lane ahead of the application.");
    public static final Setting<Integer> SEND_QUEUE = key(
            "send-queue",
            "1 MiB",
            intSize(1, 256 * MIB),
            "Bytes queued on one lane, past which sends wait or answer `FULL`.");
    public static final Setting<Integer> LARGE_MESSAGE = key(
            "large-message",
            "256 KiB",
            intSize(KIB, 256 * MIB),
            "Above this, `onLargeMessage` is asked, and a card with memory windows sends by rendezvous rather than slots.");
    public static final Setting<Long> POOL_IDLE =
            key("pool-idle", "256 MiB", size(0, TIB), "Unused large buffers kept for reuse, for up to 30 s.");

    public static final Setting<Integer> SHM_RING_SIZE = key(
            "shm.ring-size",
            "32 MiB",
            powerOfTwoSize(256 * KIB, GIB),
            "The most that each of a shared-memory connection's two rings grows to.");

    public static final Setting<Optional<String>> RDMA_DEVICE =
            key("rdma.device", "any", wordOr("any", name()), "The only device to use, such as `mlx5_0`.");
    public static final Setting<Optional<Integer>> RDMA_PORT =
            key("rdma.port", "any", wordOr("any", count(1, 255)), "The only port of a device to use.");
    public static final Setting<Optional<Integer>> RDMA_GID_INDEX =
            key("rdma.gid-index", "any", wordOr("any", count(0, 255)), "The only entry of a port's GID table to use.");
    public static final Setting<Optional<Integer>> RDMA_PKEY = key(
            "rdma.pkey",
            "any",
            wordOr("any", ValueParsers.partitionKey()),
            "The only InfiniBand partition to use. The bit for full membership is ignored.");
    public static final Setting<List<IpNetwork>> RDMA_NETWORKS = key(
            "rdma.networks",
            "any",
            anyOr("IPv4 and IPv6 networks in CIDR form", network()),
            "The only networks to use, best first; two addresses in one of them count as able to reach each other.");
    public static final Setting<List<String>> RDMA_INTERFACES = key(
            "rdma.interfaces",
            "any",
            anyOr("names", name()),
            "The only network interfaces whose RDMA addresses are used, best first.");
    public static final Setting<Optional<Integer>> RDMA_MTU = key(
            "rdma.mtu",
            "auto",
            wordOr("auto", powerOfTwoSize(256, 4 * KIB)),
            "A ceiling on the path MTU, which is otherwise the smaller of the two ports'.");
    public static final Setting<Integer> RDMA_BUFFER_SIZE =
            key("rdma.buffer-size", "4 KiB", intSize(KIB, MIB), "Each receive buffer.");
    public static final Setting<Integer> RDMA_CREDITS = key(
            "rdma.credits",
            "14",
            count(1, 8192),
            "Receive buffers for data, besides the reserve for returning credit.");
    public static final Setting<Duration> RDMA_IDLE_RELEASE = key(
            "rdma.idle-release",
            "10 s",
            time(Duration.ZERO, DAY),
            "How long a quiet connection keeps the buffers that it sends from and to; 0 keeps them.");
    public static final Setting<Integer> RDMA_SLOT_ARENA = key(
            "rdma.slot-arena",
            "1 MiB",
            intSize(0, GIB),
            "The arena granted to a peer that sends medium messages over RDMA; 0 grants none. One that needs more gets a second, eight times as large.");
    public static final Setting<Integer> RDMA_SLOTS =
            key("rdma.slots", "256", count(1, 1 << 16), "The most messages in that arena.");
    public static final Setting<Integer> RDMA_SEND_QUEUE_DEPTH = key(
            "rdma.send-queue-depth",
            "64",
            count(4, 1 << 14),
            "Work requests in one connection's send queue, if the card allows as many.");
    public static final Setting<Integer> RDMA_READ_DEPTH = key(
            "rdma.read-depth",
            "16",
            count(1, 255),
            "READs and atomics in flight on one connection, if both ends allow as many.");
    public static final Setting<Integer> RDMA_GATHER_LENGTH = key(
            "rdma.gather-length",
            "4",
            count(1, 32),
            "Pieces of memory in one work request, if the card allows as many.");
    public static final Setting<Integer> RDMA_INLINE_SIZE = key(
            "rdma.inline-size",
            "128",
            intSize(0, KIB),
            "The largest send that is copied into its work request, if the card allows as much.");
    public static final Setting<Optional<Integer>> RDMA_TRAFFIC_CLASS = key(
            "rdma.traffic-class",
            "auto",
            wordOr("auto", count(0, 255)),
            "The packets' traffic class: on RoCE v2, DSCP times 4 plus ECN. With auto it is the port's `default_roce_tos`.");
    public static final Setting<Optional<Integer>> RDMA_SERVICE_LEVEL = key(
            "rdma.service-level",
            "auto",
            wordOr("auto", count(0, 15)),
            "The InfiniBand service level, or on RoCE the VLAN priority. With auto it goes with the port's default class, or is 0.");
    public static final Setting<Integer> RDMA_HOP_LIMIT =
            key("rdma.hop-limit", "64", count(1, 255), "The packets' hop limit, which RoCE v2 needs to cross routers.");
    public static final Setting<Optional<Duration>> RDMA_ACK_TIMEOUT = key(
            "rdma.ack-timeout",
            "auto",
            wordOr("auto", time(Duration.ofNanos(8_000), Duration.ofMinutes(1))),
            "How long the card waits before it sends a packet again, rounded to 4.096 us times a power of two. With auto its retries outlast idle-timeout.");
    public static final Setting<Optional<Integer>> RDMA_RETRIES = key(
            "rdma.retries",
            "auto",
            wordOr("auto", count(0, 6)),
            "How often the card sends a packet again before the link fails. With auto it is the most that the card allows.");
    public static final Setting<Boolean> RDMA_PACKING =
            key("rdma.packing", "true", flag(), "Whether small messages share one SEND while the link is busy.");
    public static final Setting<Boolean> RDMA_ON_DEMAND_PAGING = key(
            "rdma.on-demand-paging",
            "false",
            flag(),
            "Whether a card with implicit on-demand paging sends straight from unregistered memory.");
    public static final Setting<Optional<Long>> RDMA_MAX_LOCKED = key(
            "rdma.max-locked",
            "auto",
            wordOr("auto", size(0, 1024 * TIB)),
            "The memory that the node may lock; auto is the process's limit.");
    public static final Setting<Optional<Long>> RDMA_MAX_LOCKED_PER_CONNECTION = key(
            "rdma.max-locked-per-connection",
            "none",
            wordOr("none", size(0, 1024 * TIB)),
            "The share of that memory that one connection may lock.");
    public static final Setting<Integer> RDMA_MAX_TRANSFER = key(
            "rdma.max-transfer",
            "1 MiB",
            intSize(4 * KIB, GIB),
            "The largest single READ or WRITE; longer ones go in parts.");

    /** The files that say who may connect. A slip in one of these must never leave a node open. */
    static final List<Setting<Optional<Path>>> CREDENTIAL_FILES =
            List.of(KEY_FILE, TLS_CERTIFICATE, TLS_PRIVATE_KEY, TLS_CA);

    /** Names that a stored file may have, and that mean nothing any more. */
    static final List<Setting<?>> RETIRED =
            List.of(new Setting<>("rdma.shared-domain", false, flag(), "It has no effect."));

    private AllSettings() {}

    /** In the order of the manual. */
    public static List<Setting<?>> all() {
        return Collections.unmodifiableList(ALL);
    }

    private static <T> Setting<T> key(String name, String defaultText, ValueParser<T> form, String description) {
        Setting<T> key = new Setting<>(name, form.read(defaultText), form, description);
        ALL.add(key);
        return key;
    }
}
