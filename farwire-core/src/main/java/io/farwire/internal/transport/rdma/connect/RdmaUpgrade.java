package io.farwire.internal.transport.rdma.connect;

import io.farwire.Fallback.Reason;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.QueuePairMaker;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.transport.rdma.route.AddressPair;
import io.farwire.internal.transport.rdma.route.Candidate;
import io.farwire.internal.transport.rdma.route.Candidates;
import io.farwire.internal.transport.rdma.route.NoRoute;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What the two ends of an upgrade have in common. Each says which note it expects next, and what to do with it. */
public abstract sealed class RdmaUpgrade implements Upgrade.Attempt permits UpgradeClient, UpgradeServer {
    /** A step that may find that there is no way. */
    interface Step<T> {
        void take(T input) throws NoRoute, FarwireException;
    }

    private record Expectation(UpgradeMessage note, Step<ByteBuffer> step) {}

    private final RdmaLinkFactory links;
    private final Fabric fabric;
    private final RouteSettings route;
    final ConnectionManager manager;
    final RandomGenerator random;
    final LinkContext context;
    final Upgrade.Host host;
    final DeviceCalls deviceCalls;

    private @Nullable Expectation expected;
    private @Nullable AddressPair chosen;
    /** This attempt's until it is handed over. */
    private @Nullable Link link;

    private boolean over;

    RdmaUpgrade(
            ConnectionManager manager,
            RdmaLinkFactory links,
            Fabric fabric,
            RouteSettings route,
            RandomGenerator random,
            LinkContext context,
            Upgrade.Host host) {
        this.manager = manager;
        this.links = links;
        this.fabric = fabric;
        this.route = route;
        this.random = random;
        this.context = context;
        this.host = host;
        deviceCalls = links.newCalls(context.loop(), this::fail);
    }

    abstract void onCandidates(Candidates mine) throws NoRoute, FarwireException;

    public void begin(PortCache ports) {
        long asked = ports.now();
        InetAddress tcpAddress = host.localAddress().getAddress();
        OptionalInt loopNode = fabric.currentNumaNode();
        deviceCalls.run(
                () -> Candidates.of(ports.since(asked), route, tcpAddress, loopNode),
                mine -> attempt(this::onCandidates, mine),
                _ -> {});
    }

    final void expect(UpgradeMessage note, Step<ByteBuffer> step) {
        expected = new Expectation(note, step);
    }

    final void send(UpgradeMessage note, Consumer<ByteBuffer> body) {
        if (!over) {
            host.sendNote(note.encode(body));
        }
    }

    @Override
    public final void onNote(ByteBuffer note) {
        if (over) {
            return;
        }
        Expectation next = expected;
        if (next == null || note.get() != next.note.code) {
            throw new ProtocolViolation("a note out of turn while RDMA was being set up");
        }
        expected = null;
        attempt(next.step, note);
    }

    @Override
    public final boolean isPreparing() {
        return deviceCalls.isBusy() || (link instanceof CmLink joining && joining.isPreparing());
    }

    private <T> void attempt(Step<T> step, T input) {
        try {
            step.take(input);
        } catch (NoRoute why) {
            giveUp(why.reason(), why.getMessage());
        } catch (FarwireException | OutOfMemoryError failure) {
            fail(RdmaFailures.of(failure));
        }
    }

    final AddressPair choose(AddressPair path) {
        chosen = path;
        return path;
    }

    /** Makes a queue pair on the path's port, with its receives posted. */
    final void build(AddressPair path, Consumer<RdmaLink> then) {
        Port port = path.local().port();
        QueuePairMaker maker = (domain, completions, shape, scope) ->
                scope.own(domain.newQueuePair(port.number(), completions, shape), QueuePair::close);
        links.create(
                deviceCalls,
                context,
                () -> fabric.open(port.device()),
                port.number(),
                maker,
                new UnopenedReceiver(this::fail),
                made -> then.accept(own(made)));
    }

    /** Connects the queue pair to the peer's, which takes it through RTR to RTS, on a worker. */
    final void connect(RdmaLink made, AddressPair path, QueuePairAddress own, QueuePairAddress peer, Runnable then) {
        Candidate local = path.local();
        DeviceCalls.Call connect = () -> {
            Fabric.Priority portDefault = route.trafficClass().isPresent()
                    ? Fabric.Priority.NONE
                    : fabric.defaultPriority(local.port(), local.gid());
            made.queuePair()
                    .connect(own.routeTo(peer, path, route, made.resources().retry(), portDefault));
        };
        deviceCalls.runHolding(made.resources().retain(), connect, then);
    }

    /** Hands over a link that was connected by hand. */
    final void open(RdmaLink made, QueuePairAddress peer) {
        made.start(host.peerHello().bufferBytes(), peer.credits(), false);
        handOver();
        context.loop().submit(made::deliverEarly);
    }

    /** The receiver of a link on iWARP, whose first frame is the connection manager's greeting and says that it is up. */
    final Link.Receiver handOverWhenUp() {
        return new Link.Receiver() {
            @Override
            public void onFrame(int tag, MemorySegment memory, long offset, int length) {
                if (!over) {
                    handOver();
                }
            }

            @Override
            public void onSpace() {}

            @Override
            public void onBroken(FarwireException cause) {
                fail(cause);
            }
        };
    }

    final <L extends Link> L own(L made) {
        link = made;
        return made;
    }

    private void handOver() {
        Link ready = Objects.requireNonNull(link);
        link = null;
        over = true;
        host.linked(ready);
    }

    final void fail(FarwireException failure) {
        Reason reason = switch (failure.code()) {
            case NO_MEMORY -> failure.getCause() instanceof OutOfMemoryError ? Reason.FAILED : Reason.LOCKED_MEMORY;
            case TRANSPORT_UNAVAILABLE -> Reason.UNSUPPORTED;
            case NO_ROUTE -> Reason.NO_COMMON_NETWORK;
            case UNREACHABLE, TIMED_OUT -> Reason.NO_ANSWER;
            default -> Reason.FAILED;
        };
        boolean pathMatters = chosen != null && failure.code() != Code.NO_MEMORY && failure.code() != Code.LOCAL_ERROR;
        giveUp(reason, failure.getMessage() + (pathMatters ? " The path was " + chosen + "." : ""));
    }

    final void giveUp(Reason reason, String detail) {
        if (!over) {
            over = true;
            deviceCalls.cancel();
            host.failed(reason, detail);
        }
    }

    @Override
    public void close() {
        over = true;
        deviceCalls.cancel();
        if (link != null) {
            link.abort();
            link = null;
        }
    }
}
