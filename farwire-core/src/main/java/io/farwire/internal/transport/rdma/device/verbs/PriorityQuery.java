package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.verbs.CmChannel;
import io.farwire.verbs.CmEvent;
import io.farwire.verbs.CmId;
import io.farwire.verbs.VerbsException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * Learns a RoCE port's default traffic class. Its file in configfs exists only while root keeps it there, but the connection
 * manager puts the value in every route that it resolves, and a route to the port's own address sends nothing.
 */
final class PriorityQuery {
    private static final FailureLog UNKNOWN = FailureLog.debug("The default traffic class of %s is not known.");

    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private PriorityQuery() {}

    /** It is {@code NONE} where the connection manager is missing, or does not lead to this device. */
    static Fabric.Priority of(String device, InetAddress own) {
        try (CmChannel channel = CmChannel.open()) {
            CmId id = channel.createId();
            InetSocketAddress address = new InetSocketAddress(own, 0);
            id.resolveAddress(address, address, TIMEOUT);
            if (comes(channel, CmEvent.Type.ADDR_RESOLVED) && id.deviceName().equals(device)) {
                id.resolveRoute(TIMEOUT);
                if (comes(channel, CmEvent.Type.ROUTE_RESOLVED)) {
                    return new Fabric.Priority(id.trafficClass(), id.serviceLevel());
                }
            }
        } catch (VerbsException | IllegalStateException failure) {
            DeviceException cause = VerbsFailures.of(failure);
            if (cause.isShortage()) {
                throw cause;
            }
            UNKNOWN.report(device, failure);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return Fabric.Priority.NONE;
    }

    private static boolean comes(CmChannel channel, CmEvent.Type expected) throws InterruptedException {
        CmEvent event = channel.await(TIMEOUT);
        return event != null && event.type() == expected;
    }
}
