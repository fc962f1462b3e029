package io.farwire.examples.verbs;

import io.farwire.verbs.CmChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Set;

/** The arguments that the examples share: {@code server|client ADDRESS PORT}. */
record Invocation(boolean server, InetSocketAddress address) {
    static Invocation parse(String[] arguments) {
        if (arguments.length < 3 || !Set.of("server", "client").contains(arguments[0])) {
            throw new IllegalArgumentException("The arguments are: server|client ADDRESS PORT");
        }
        return new Invocation(
                arguments[0].equals("server"), new InetSocketAddress(arguments[1], Integer.parseInt(arguments[2])));
    }

    Endpoint open(CmChannel events) throws IOException, InterruptedException {
        return server ? Endpoint.accept(events, address) : Endpoint.connect(events, address);
    }
}
