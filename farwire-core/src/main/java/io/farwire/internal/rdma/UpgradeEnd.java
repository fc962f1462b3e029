package io.farwire.internal.rdma;

import io.farwire.Fallback.Reason;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.card.Card;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.card.Port;
import io.farwire.internal.card.QueuePair;
import io.farwire.internal.card.Route;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.route.Candidates;
import io.farwire.internal.route.NoRoute;
import io.farwire.internal.route.Path;
import io.farwire.internal.wire.Violation;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the two ends of an upgrade have in common. Each says which note it expects next, and what to do with it. */
abstract sealed class UpgradeEnd implements Upgrade.Attempt permits UpgradeClient, UpgradeServer {
    /** A step that may find that there is no way. */
    interface Step<T> {
        void take(T input) throws NoRoute, FarwireException;
    }

    private record Expectation(Note note, Step<ByteBuffer> step) {}

    final Plant plant;
    final LinkContext context;
    final Upgrade.Host host;
    final Errands errands;

    private @Nullable Expectation expected;
    private @Nullable Path chosen;
    /** This attempt's until it is handed over. */
    private @Nullable Link link;

    private boolean over;

    UpgradeEnd(Plant plant, LinkContext context, Upgrade.Host host) {
        this.plant = plant;
        this.context = context;
        this.host = host;
        errands = new Errands(plant, context.loop(), this::fail);
    }

    abstract void onCandidates(Candidates mine) throws NoRoute, FarwireException;

    void begin(Survey survey) {
        long asked = survey.now();
        InetAddress tcpAddress = host.localAddress().getAddress();
        errands.run(
                () -> Candidates.of(survey.since(asked), plant.config, tcpAddress),
                mine -> attempt(this::onCandidates, mine),
                _ -> {});
    }

    final void expect(Note note, Step<ByteBuffer> step) {
        expected = new Expectation(note, step);
    }

    final void send(Note note, Consumer<ByteBuffer> body) {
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
            throw new Violation("a note out of turn while RDMA was being set up");
        }
        expected = null;
        attempt(next.step, note);
    }

    @Override
    public final boolean isPreparing() {
        return errands.isBusy() || (link instanceof CmLink joining && joining.isPreparing());
    }

    private <T> void attempt(Step<T> step, T input) {
        try {
            step.take(input);
        } catch (NoRoute why) {
            giveUp(why.reason(), why.getMessage());
        } catch (FarwireException | OutOfMemoryError failure) {
            fail(Failures.of(failure));
        }
    }

    final Path choose(Path path) {
        chosen = path;
        return path;
    }

    /** Makes a queue pair on the path's port, with its receives posted. */
    final void build(Path path, Consumer<RdmaLink> then) {
        Port port = path.local().port();
        errands.run(
                () -> {
                    Card card = plant.fabric.open(port.device());
                    return Rig.provision(plant, context, card, port.number());
                },
                rig -> then.accept(own(RdmaLink.open(rig, UpgradeEnd::newQueuePair, new Unheard(this::fail)))),
                Rig::release);
    }

    private static QueuePair newQueuePair(Rig rig, CompletionQueue completions) {
        QueuePair queuePair = rig.protection.domain.newQueuePair(rig.port, completions, rig.sizes.shape());
        rig.holds.atEnd(queuePair::close);
        return queuePair;
    }

    final void connect(RdmaLink made, Route route, Runnable then) {
        errands.lend(made.rig.borrow(), () -> made.queuePair.connect(route), then);
    }

    /** Hands over a link that was connected by hand. */
    final void open(RdmaLink made, PairAddress peer) {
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
            public void onRoom() {}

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

    private void giveUp(Reason reason, String detail) {
        if (!over) {
            over = true;
            errands.cancel();
            host.failed(reason, detail);
        }
    }

    @Override
    public void close() {
        over = true;
        errands.cancel();
        if (link != null) {
            link.close();
            link = null;
        }
    }
}
