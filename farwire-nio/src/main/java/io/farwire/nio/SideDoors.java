package io.farwire.nio;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.link.Meeting;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where Farwire's clients find a TCP server: a Unix socket named after its address, and the same port on the card. */
final class SideDoors {
    final Lobby lobby;

    private final Keeper keeper;
    private final Options options;
    private final InetSocketAddress address;
    private final Map<Transport, Meeting.Door> doors = new EnumMap<>(Transport.class);

    private SideDoors(Exchange exchange, ServerSocketChannel tcp, InetSocketAddress address, Watchers watchers)
            throws IOException {
        this.keeper = exchange.keeper();
        this.options = exchange.options;
        this.address = address;
        lobby = new Lobby(exchange, keeper, tcp, watchers);
    }

    /** Takes the doors' addresses. Returns null if none can be had, and the server is then a plain one. */
    static @Nullable SideDoors bind(
            Exchange exchange, ServerSocketChannel tcp, InetSocketAddress address, Watchers watchers) {
        Options options = exchange.options;
        try {
            if (tcp.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)
                    && tcp.getOption(StandardSocketOptions.SO_REUSEPORT)) {
                throw new IOException("With SO_REUSEPORT, a client's connection may reach another socket.");
            }
            exchange.absences.forget(address);
            SideDoors side = new SideDoors(exchange, tcp, address, watchers);
            if (options.allows(Transport.SHM)) {
                side.bind(Transport.SHM, side.keeper.localMeeting);
            }
            if (objectionToCard(options, address.getAddress()) == null) {
                side.bind(Transport.RDMA, side.keeper.node.cardMeeting());
            }
            return side.doors.isEmpty() ? null : side;
        } catch (IOException failure) {
            options.log().doorShut(address, String.valueOf(failure.getMessage()));
            return null;
        }
    }

    /** Why a server at this address has no door on the card, or null. */
    static @Nullable String objectionToCard(Options options, InetAddress server) {
        if (!options.allows(Transport.RDMA)) {
            return "The setting 'transports' rules RDMA out.";
        }
        // The connection manager would take a loopback address to mean the first card, for all the fabric to reach.
        if (server.isLoopbackAddress()
                || options.peers().stream().allMatch(peers -> peers.address().isLoopbackAddress())) {
            return "Loopback addresses never use RDMA.";
        }
        return Cards.objection();
    }

    private void bind(Transport transport, Meeting meeting) {
        try {
            doors.put(transport, meeting.bind(address));
        } catch (FarwireException failure) {
            options.log().doorShut(address, failure.getMessage());
        }
    }

    /** Once the TCP socket listens. */
    void open() {
        lobby.open();
        var _ = keeper.loop.submit(() -> doors.forEach((transport, door) -> door.open(
                keeper.loop,
                arrival -> lobby.onArrival(arrival, transport),
                cause -> options.log().doorShut(address, cause.getMessage()))));
    }

    /** Waits, so that the addresses can be bound again at once. */
    void close() {
        keeper.runAndWait(() -> {
            doors.values().forEach(Meeting.Door::close);
            lobby.close();
        });
    }
}
