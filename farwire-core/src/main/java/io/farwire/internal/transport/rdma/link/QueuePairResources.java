package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.ConnectionMemlockQuota;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import java.lang.foreign.MemorySegment;

/**
 * What one link is built on: a domain, and a registered block for its buffers. A worker makes it, and the link adds its
 * queues to {@link #holds}, which frees everything in the right order.
 */
public final class QueuePairResources {
    public final RefCountedScope holds;
    public final OpenDevices plant;
    public final LinkContext context;
    public final OpenDevice card;
    public final int port;
    public final boolean isIwarp;
    public final QueuePairConfig sizes;
    public final RetryPolicy retry;
    public final ConnectionMemlockQuota account;
    public final RegistrationCache protection;
    /** The block, laid out as {@link QueuePairConfig} says. */
    public final MemorySegment memory;

    public final MemoryRegion registration;
    public final int localKey;

    public static QueuePairResources provision(OpenDevices plant, LinkContext context, RdmaDevice card, int port)
            throws FarwireException {
        plant.keepTimeBy(context.loop());
        return plant.budget().trimmingIfShort(() -> {
            RefCountedScope holds = new RefCountedScope();
            try {
                return new QueuePairResources(holds, plant, context, card, port);
            } catch (FarwireException | RuntimeException | Error failure) {
                holds.release();
                throw RdmaFailures.of(failure);
            }
        });
    }

    private QueuePairResources(
            RefCountedScope holds, OpenDevices plant, LinkContext context, RdmaDevice device, int port)
            throws FarwireException {
        this.holds = holds;
        this.plant = plant;
        this.context = context;
        this.port = port;
        card = plant.share(device, holds);
        Port facts = card.describe(port);
        isIwarp = facts.iwarp();
        retry = RetryPolicy.of(plant.config, device.capabilities());
        sizes = QueuePairConfig.of(plant.config, context.hello(), device.capabilities(), facts.maxMessageBytes());
        long limit =
                plant.config.get(AllSettings.RDMA_MAX_LOCKED_PER_CONNECTION).orElse(Long.MAX_VALUE);
        account = new ConnectionMemlockQuota(plant.budget(), limit, context);
        account.charge(sizes.queueBytes(), Need.ESSENTIAL);
        holds.onRelease(() -> account.refund(sizes.queueBytes(), Need.ESSENTIAL));

        Memory block = plant.pool.takeZeroed(sizes.blockBytes());
        holds.onRelease(block::release);
        memory = block.base().asSlice(block.offset(), sizes.blockBytes());
        if (card.common != null) {
            protection = card.common;
            account.include(block.capacity(), holds);
        } else {
            protection = new RegistrationCache(plant, device, account);
            holds.onRelease(protection::releaseOwn);
        }
        registration = protection
                .registrationOf(block.slab())
                .establish(Need.ESSENTIAL)
                .registration();
        localKey = registration.localKey();
    }

    /** A hold for a worker that is lent the queue pair. */
    public RefCountedScope borrow() {
        holds.retain();
        return holds;
    }

    public void release() {
        holds.release();
    }
}
