package io.farwire.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.farwire.verbs.internal.CmStructs.RdmaConnParam;
import java.lang.foreign.Arena;

/**
 * What one side brings to a connection through the connection manager.
 *
 * @param initiatorDepth how many READs and atomics this side may have outstanding. When accepting, give no more than
 *     the request's {@link CmEvent#initiatorDepth}
 * @param responderDepth how many of the peer's this side serves at once
 * @param retries how often to resend after a timeout, to 7, which rxe takes to mean for ever. Ignored when accepting
 * @param rnrRetries how often the <em>peer</em> resends when this side has no receive posted; 7 means for ever
 */
public record CmParameters(int initiatorDepth, int responderDepth, int retries, int rnrRetries) {
    /** One READ each way, and six retries of each kind. */
    public static final CmParameters DEFAULT = new CmParameters(1, 1, 6, 6);

    /** Checks the ranges. */
    public CmParameters {
        Calls.inRange("initiator depth", initiatorDepth, 0, 254);
        Calls.inRange("responder depth", responderDepth, 0, 254);
        Calls.inRange("retry count", retries, 0, 7);
        Calls.inRange("RNR retry count", rnrRetries, 0, 7);
    }

    long toNative(QueuePair pair, byte[] privateData, Arena arena) {
        long struct = RdmaConnParam.TYPE.allocate(arena);
        RdmaConnParam.PRIVATE_DATA.set(struct, privateData(privateData, arena));
        RdmaConnParam.PRIVATE_DATA_LEN.set(struct, privateData.length);
        RdmaConnParam.INITIATOR_DEPTH.set(struct, initiatorDepth);
        RdmaConnParam.RESPONDER_RESOURCES.set(struct, responderDepth);
        RdmaConnParam.RETRY_COUNT.set(struct, retries);
        RdmaConnParam.RNR_RETRY_COUNT.set(struct, rnrRetries);
        RdmaConnParam.FLOW_CONTROL.set(struct, 1);
        RdmaConnParam.QP_NUM.set(struct, pair.number());
        return struct;
    }

    static long privateData(byte[] bytes, Arena arena) {
        Calls.inRange("length of the private data", bytes.length, 0, 255);
        return bytes.length == 0 ? 0 : arena.allocateFrom(JAVA_BYTE, bytes).address();
    }
}
