package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmEvent;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.route.RetryPolicy;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** The dialling end: resolves the address and the route, makes the queue pair, and connects. */
final class CmClient extends CmLink {
    private static final int RESOLVE_MILLIS = 5000;

    private static final long FIRST_KNOCK_NANOS = 100_000_000;
    private static final int MAX_KNOCKS = 8;

    private final @Nullable InetSocketAddress source;
    private final InetSocketAddress target;
    private int portsTried;
    private @Nullable Holds unanswered;

    private CmClient(
            Plant plant,
            LinkContext context,
            @Nullable InetSocketAddress source,
            InetSocketAddress target,
            Receiver receiver) {
        super(plant, context, receiver);
        this.source = source;
        this.target = target;
    }

    static CmClient dial(
            Plant plant,
            LinkContext context,
            @Nullable InetSocketAddress source,
            InetSocketAddress target,
            Receiver receiver)
            throws FarwireException {
        if (target.isUnresolved() || target.getPort() == 0) {
            throw CmFailures.badAddress(target);
        }
        CmClient client = new CmClient(plant, context, source, target, receiver);
        client.begin();
        return client;
    }

    private void begin() {
        portsTried++;
        errands.run(this::resolve, this::attend, Line::release);
    }

    private Line resolve() throws FarwireException {
        Line line = plant.switchboard().newLine();
        try {
            line.tell(id -> id.resolveAddress(source, target, RESOLVE_MILLIS));
            return line;
        } catch (CardException failure) {
            line.release();
            throw CmFailures.ofDialling(target, failure.errno(), failure);
        } catch (RuntimeException | Error failure) {
            line.release();
            throw failure;
        }
    }

    @Override
    void onSetUpEvent(CmEvent event) throws FarwireException {
        switch (event.kind()) {
            case ADDRESS_RESOLVED -> resolveRoute();
            case ROUTE_RESOLVED -> build(this::connect);
            case ESTABLISHED -> {
                RdmaLink made = link();
                establish(event.privateData(), false);
                if (made.rig.isIwarp) {
                    knockLater(made, 0);
                }
            }
            case ADDRESS_ERROR, ROUTE_ERROR, UNREACHABLE, CONNECT_ERROR, REJECTED, DISCONNECTED ->
                throw CmFailures.ofEvent(target, event);
            case CONNECT_REQUEST, DEVICE_REMOVED, OTHER -> {}
        }
    }

    /**
     * Soft-iWARP's listener answers a connect before it watches the socket for data. A packet that arrives in between
     * lies unread until something else follows it.
     */
    private void knockLater(RdmaLink made, int knocks) {
        new Timer(context.loop(), () -> {
                    if (made.knockIfUnanswered() && knocks < MAX_KNOCKS) {
                        knockLater(made, knocks + 1);
                    }
                })
                .start(FIRST_KNOCK_NANOS << knocks);
    }

    private void resolveRoute() throws FarwireException {
        try {
            line().tell(id -> {
                RetryPolicy retry = RetryPolicy.of(plant.config, id.card().capabilities());
                id.tune(plant.config.get(Keys.RDMA_TRAFFIC_CLASS), retry.ackTimeout(), retry.retries());
                id.resolveRoute(RESOLVE_MILLIS);
            });
        } catch (CardException failure) {
            throw CmFailures.ofDialling(target, failure.errno(), failure);
        }
    }

    /** Events wait until the call returns, so that no link is in use while a worker still has its queue pair. */
    private void connect(RdmaLink link) {
        Line line = line();
        byte[] greeting = greeting();
        if (link.rig.isIwarp) {
            // Destroying the queue pair would block until the peer answers, so a close leaves it until then.
            unanswered = link.rig.borrow();
            Station.of(context.loop()).keep(unanswered);
        }
        line.setPaused(true);
        Holds call = new Holds();
        call.keep(link.rig.holds);
        call.atEnd(() -> line.setPaused(false));
        Errands.Sequel<Boolean> ifPortTaken = started -> {
            if (!started) {
                dropLine();
                begin();
            }
        };
        errands.run(call, () -> connectOnWorker(line, greeting, link.rig), ifPortTaken, _ -> {}, this::giveUp);
    }

    /** Returns false if another local port should be tried. */
    private boolean connectOnWorker(Line line, byte[] greeting, Rig rig) throws FarwireException {
        try {
            line.connect(greeting, rig.sizes, rig.retry.retries());
            return true;
        } catch (CardException failure) {
            context.loop().submit(this::onAnswer);
            if (CmFailures.isWorthAnotherPort(failure, portsTried)) {
                return false;
            }
            throw CmFailures.ofDialling(target, failure.errno(), failure);
        } catch (RuntimeException | Error failure) {
            context.loop().submit(this::onAnswer);
            throw failure;
        }
    }

    @Override
    void onAnswer() {
        if (unanswered != null) {
            Station.of(context.loop()).letGo(unanswered);
            unanswered = null;
        }
    }

    @Override
    FarwireException timedOut() {
        return CmFailures.timedOut(target);
    }
}
