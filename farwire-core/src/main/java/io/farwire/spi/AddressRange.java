package io.farwire.spi;

import java.net.InetAddress;

/** An IP network. */
public interface AddressRange {
    /** The address as it was written. */
    InetAddress address();

    /** Whether the host lies in this network. */
    boolean contains(InetAddress host);
}
