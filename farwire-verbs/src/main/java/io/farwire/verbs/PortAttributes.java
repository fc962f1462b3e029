package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_MTU_256;
import static io.farwire.verbs.internal.Constants.IBV_QPF_GRH_REQUIRED;

import io.farwire.verbs.internal.VerbsStructs.IbvPortAttr;

/**
 * The state of a port when it was queried.
 *
 * @param number the port's number, from 1
 * @param state whether it carries traffic
 * @param linkLayer InfiniBand, or Ethernet for RoCE and iWARP
 * @param activeMtu the MTU in use, in bytes
 * @param maxMtu the largest MTU, in bytes
 * @param maxMessageBytes the largest transfer of one request
 * @param lid the InfiniBand local identifier; 0 on Ethernet, or until a subnet manager assigns one
 * @param gidTableLength how many GID indexes there are, used or not
 * @param requiresGid whether even an InfiniBand path from this port must name a GID
 */
public record PortAttributes(
        int number,
        State state,
        LinkLayer linkLayer,
        int activeMtu,
        int maxMtu,
        long maxMessageBytes,
        int lid,
        int gidTableLength,
        boolean requiresGid) {
    /** {@code enum ibv_port_state}. Only an {@link #ACTIVE} port carries traffic. */
    public enum State {
        NOP,
        DOWN,
        INIT,
        ARMED,
        ACTIVE,
        ACTIVE_DEFER,
        UNKNOWN
    }

    /** What the port's cable speaks. Old InfiniBand drivers say {@link #UNSPECIFIED}. */
    public enum LinkLayer {
        UNSPECIFIED,
        INFINIBAND,
        ETHERNET,
        UNKNOWN
    }

    static PortAttributes copyOf(int number, long struct) {
        return new PortAttributes(
                number,
                Calls.decode(State.values(), IbvPortAttr.STATE.get(struct)),
                Calls.decode(LinkLayer.values(), IbvPortAttr.LINK_LAYER.get(struct)),
                mtuBytes(IbvPortAttr.ACTIVE_MTU.get(struct)),
                mtuBytes(IbvPortAttr.MAX_MTU.get(struct)),
                Integer.toUnsignedLong(IbvPortAttr.MAX_MSG_SZ.get(struct)),
                IbvPortAttr.LID.get(struct),
                IbvPortAttr.GID_TBL_LEN.get(struct),
                (IbvPortAttr.FLAGS.get(struct) & IBV_QPF_GRH_REQUIRED) != 0);
    }

    private static int mtuBytes(int code) {
        return code < IBV_MTU_256 ? 0 : 256 << (code - IBV_MTU_256);
    }
}
