package io.farwire.sim.campaign;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.sim.Simulation;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Stands in for TCP, so that ends can meet, upgrade and fall back. The cards' faults do not touch it. */
final class Sockets {
    private static final int FIRST_PORT = 50_000;

    private final Simulation sim;
    private final Choices draw;
    private final Map<InetSocketAddress, Consumer<Pipe>> endpoints = new HashMap<>();
    private final List<Pipe> pipes = new ArrayList<>();
    private Pipe.Tap tap = (_, _) -> {};
    private final Set<InetAddress> cut = new HashSet<>();
    private int latencyNanos;
    private int nextPort = FIRST_PORT;

    Sockets(Simulation sim, Choices draw) {
        this.sim = sim;
        this.draw = draw;
    }

    Bootstrap at(InetAddress host) {
        return new Bootstrap() {
            @Override
            public BootstrapLink dial(
                    LinkContext context, InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
                    throws FarwireException {
                Consumer<Pipe> endpoint = endpoints.get(address);
                if (endpoint == null) {
                    throw new FarwireException(Code.REFUSED, "Nothing listens.");
                }
                Pipe client = Pipe.connect(sim, draw, new InetSocketAddress(host, nextPort++), address);
                pipes.addAll(List.of(client, client.peer()));
                client.setLatency(latencyNanos);
                client.isCut = () -> cut.contains(host) || cut.contains(address.getAddress());
                client.tap = tap;
                endpoint.accept(client.peer());
                return client.open(context, receiver);
            }

            @Override
            public ServerEndpoint bind(InetSocketAddress address) {
                return new Backlog(
                        new InetSocketAddress(host, address.getPort() == 0 ? nextPort++ : address.getPort()));
            }
        };
    }

    /** The peers of this host's sockets see them close. */
    void kill(InetAddress host) {
        pipes.stream()
                .filter(pipe -> pipe.localAddress().getAddress().equals(host))
                .forEach(Pipe::kill);
    }

    /** For the sockets that are opened from now on. */
    void slowDown() {
        latencyNanos = 300_000;
    }

    /** Shows the frames of every socket that is opened from now on. */
    void overhear(Pipe.Tap listener) {
        tap = listener;
    }

    void reset(InetAddress host) {
        pipes.stream()
                .filter(pipe -> pipe.localAddress().getAddress().equals(host))
                .forEach(Pipe::reset);
    }

    /** Holds back all that this host's sockets carry, until it is restored. */
    void cut(InetAddress host) {
        cut.add(host);
    }

    void restore(InetAddress host) {
        if (cut.remove(host)) {
            pipes.forEach(Pipe::alert);
        }
    }

    boolean areAllClosed() {
        return endpoints.isEmpty() && pipes.stream().allMatch(Pipe::isClosed);
    }

    private record Caller(Pipe pipe) implements Bootstrap.IncomingConnection {
        @Override
        public BootstrapLink admit(LinkContext context, Link.Receiver receiver) {
            return pipe.open(context, receiver);
        }

        @Override
        public void discard() {
            pipe.close();
        }
    }

    private final class Backlog implements Bootstrap.ServerEndpoint {
        private final InetSocketAddress address;
        private final ArrayDeque<Pipe> waiting = new ArrayDeque<>();
        private Runnable announce = () -> {};

        Backlog(InetSocketAddress address) {
            this.address = address;
            endpoints.put(address, pipe -> {
                waiting.add(pipe);
                announce.run();
            });
        }

        @Override
        public InetSocketAddress address() {
            return address;
        }

        @Override
        public void open(
                EventLoop loop, Consumer<Bootstrap.IncomingConnection> onArrival, Consumer<FarwireException> onBroken) {
            announce = new CoalescingTask(loop, () -> {
                while (!waiting.isEmpty()) {
                    onArrival.accept(new Caller(waiting.remove()));
                }
            })::raise;
            announce.run();
        }

        @Override
        public void close() {
            endpoints.remove(address);
            waiting.forEach(Pipe::close);
            waiting.clear();
        }
    }
}
