package io.farwire.netty;

import io.farwire.ConnectionSecurity;
import io.farwire.Stats;
import io.farwire.Transport;
import io.netty.channel.ChannelOption;

/** The options of Farwire's channels. On a server, set them with {@code option}, not {@code childOption}. */
public final class FarwireChannelOption {
    /**
     * Set before connecting or binding, it insists on one transport. Read from a connected channel, it tells which was
     * chosen.
     */
    public static final ChannelOption<Transport> TRANSPORT = named("TRANSPORT");

    /**
     * A shared key of at least 16 bytes that the peer must prove, in place of the factory's keys or certificate. Set it before
     * connecting or binding. It is copied, and reads as null.
     */
    public static final ChannelOption<byte[]> KEY = named("KEY");

    /** Reads as who a connected channel's peer is, and whether its data is encrypted. It cannot be set. */
    public static final ChannelOption<ConnectionSecurity> SECURITY = named("SECURITY");

    /** Reads as a snapshot of a connected channel's counters. It cannot be set. */
    public static final ChannelOption<Stats> STATS = named("STATS");

    private FarwireChannelOption() {}

    private static <T> ChannelOption<T> named(String name) {
        return ChannelOption.valueOf(FarwireChannelOption.class, name);
    }
}
