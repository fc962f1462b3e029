package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmEvent.Kind;
import io.farwire.verbs.CmChannel;
import io.farwire.verbs.CmId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A channel of the connection manager. */
final class VerbsCmChannel implements io.farwire.internal.transport.rdma.device.CmChannel {
    final VerbsFabric fabric;
    final Map<CmId, VerbsCmId> ids = new ConcurrentHashMap<>();

    private final CmChannel channel = CmChannel.open();
    private final int descriptor = channel.descriptor();

    /** An event for whose translation there was no heap. */
    private io.farwire.verbs.@Nullable CmEvent taken;

    VerbsCmChannel(VerbsFabric fabric) {
        this.fabric = fabric;
    }

    @Override
    public io.farwire.internal.transport.rdma.device.CmId newId() {
        return VerbsFailures.wrap(channel::createId, this::wrap);
    }

    private VerbsCmId wrap(CmId id) {
        return ids.computeIfAbsent(id, _ -> new VerbsCmId(this, id));
    }

    @Override
    public int descriptor() {
        return descriptor;
    }

    @Override
    public @Nullable CmEvent poll() {
        return VerbsFailures.<@Nullable CmEvent>get(() -> {
            taken = taken == null ? channel.poll() : taken;
            CmEvent event = taken == null ? null : translate(taken);
            taken = null;
            return event;
        });
    }

    private CmEvent translate(io.farwire.verbs.CmEvent event) {
        Kind kind = kindOf(event.type());
        VerbsCmId id = wrap(event.id());
        if (kind == Kind.DEVICE_REMOVED) {
            id.deviceRemoved();
        }
        var listener = event.listener();
        return new CmEvent(
                kind,
                id,
                listener == null ? null : wrap(listener),
                event.status(),
                event.privateData(),
                event.initiatorDepth(),
                event.responderDepth());
    }

    private static Kind kindOf(io.farwire.verbs.CmEvent.Type type) {
        return switch (type) {
            case ADDR_RESOLVED -> Kind.ADDRESS_RESOLVED;
            case ADDR_ERROR -> Kind.ADDRESS_ERROR;
            case ROUTE_RESOLVED -> Kind.ROUTE_RESOLVED;
            case ROUTE_ERROR -> Kind.ROUTE_ERROR;
            case CONNECT_REQUEST -> Kind.CONNECT_REQUEST;
            case CONNECT_ERROR -> Kind.CONNECT_ERROR;
            case UNREACHABLE -> Kind.UNREACHABLE;
            case REJECTED -> Kind.REJECTED;
            case ESTABLISHED -> Kind.ESTABLISHED;
            case DISCONNECTED -> Kind.DISCONNECTED;
            case DEVICE_REMOVAL -> Kind.DEVICE_REMOVED;
            case ADDR_CHANGE -> Kind.ADDRESS_MOVED;
            default -> Kind.OTHER;
        };
    }

    @Override
    public void close() {
        VerbsFailures.close(channel);
    }
}
