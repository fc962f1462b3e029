package io.farwire.verbs;

/** The state of a port when it was queried. Immutable. */
public sealed interface PortAttributes permits Copies.OfPort {
    /** The port's number, from 1. */
    int number();

    /** Whether it carries traffic. */
    State state();

    /** InfiniBand, or Ethernet for RoCE and iWARP. */
    LinkLayer linkLayer();

    /** The MTU in use, in bytes. */
    int activeMtu();

    /** The largest MTU, in bytes. */
    int maxMtu();

    /** The largest transfer of one request. */
    long maxMessageBytes();

    /** The InfiniBand local identifier; 0 on Ethernet, or until a subnet manager assigns one. */
    int lid();

    /** How many GID indexes there are, used or not. */
    int gidTableLength();

    /** Whether even an InfiniBand path from this port must name a GID. */
    boolean requiresGid();

    /** {@code enum ibv_port_state}. Only an {@link #ACTIVE} port carries traffic. */
    enum State {
        NOP,
        DOWN,
        INIT,
        ARMED,
        ACTIVE,
        ACTIVE_DEFER,
        UNKNOWN
    }

    /** What the port's cable speaks. Old InfiniBand drivers say {@link #UNSPECIFIED}. */
    enum LinkLayer {
        UNSPECIFIED,
        INFINIBAND,
        ETHERNET,
        UNKNOWN
    }
}
