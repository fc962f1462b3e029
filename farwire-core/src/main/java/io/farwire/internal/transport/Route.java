package io.farwire.internal.transport;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * One pair of addresses that an upgrade could connect.
 *
 * @param name the same whenever this pair is offered
 * @param localPort with {@code remotePort}, tells which routes would share a cable
 * @param members how many links the two ports can use at once, which is more than one on a bond
 * @param remoteAddress an IP address of the peer's port, if it has one that can be dialled
 * @param mtuBytes zero where the transport finds its own
 */
public record Route(
        String name,
        int localPort,
        int remotePort,
        int members,
        @Nullable InetAddress remoteAddress,
        int mtuBytes) {
    private static final int LEAST_MTU_BYTES = 256;

    /** The same with the next MTU down, or null if there is none. */
    public @Nullable Route narrower() {
        return mtuBytes > LEAST_MTU_BYTES
                ? new Route(name, localPort, remotePort, members, remoteAddress, mtuBytes / 2)
                : null;
    }
}
