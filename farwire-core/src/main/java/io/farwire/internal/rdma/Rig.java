package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Card;
import io.farwire.internal.card.Port;
import io.farwire.internal.card.Registration;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.rdma.Ledger.Need;
import io.farwire.internal.route.RetryPolicy;
import java.lang.foreign.MemorySegment;

/**
 * What one link is built on: a domain, and a registered block for its buffers. A worker makes it, and the link adds its
 * queues to {@link #holds}, which frees everything in the right order.
 */
final class Rig {
    final Holds holds;
    final Plant plant;
    final LinkContext context;
    final SharedCard card;
    final int port;
    final boolean isIwarp;
    final Sizes sizes;
    final RetryPolicy retry;
    final Account account;
    final Protection protection;
    /** The block, laid out as {@link Sizes} says. */
    final MemorySegment memory;

    final Registration registration;
    final int localKey;

    static Rig provision(Plant plant, LinkContext context, Card card, int port) throws FarwireException {
        plant.keepTimeBy(context.loop());
        return plant.budget().trimmingIfShort(() -> {
            Holds holds = new Holds();
            try {
                return new Rig(holds, plant, context, card, port);
            } catch (FarwireException | RuntimeException | Error failure) {
                holds.release();
                throw Failures.of(failure);
            }
        });
    }

    private Rig(Holds holds, Plant plant, LinkContext context, Card device, int port) throws FarwireException {
        this.holds = holds;
        this.plant = plant;
        this.context = context;
        this.port = port;
        card = plant.share(device, holds);
        Port facts = card.describe(port);
        isIwarp = facts.iwarp();
        retry = RetryPolicy.of(plant.config, device.capabilities());
        sizes = Sizes.of(plant.config, context.hello(), device.capabilities(), facts.maxMessageBytes());
        long limit = plant.config.get(Keys.RDMA_MAX_LOCKED_PER_CONNECTION).orElse(Long.MAX_VALUE);
        account = new Account(plant.budget(), limit, context);
        account.charge(sizes.queueBytes(), Need.ESSENTIAL);
        holds.atEnd(() -> account.refund(sizes.queueBytes(), Need.ESSENTIAL));

        Memory block = plant.pool.takeZeroed(sizes.blockBytes());
        holds.atEnd(block::release);
        memory = block.base().asSlice(block.offset(), sizes.blockBytes());
        if (card.common != null) {
            protection = card.common;
            account.include(block.capacity(), holds);
        } else {
            protection = new Protection(plant, device, account);
            holds.atEnd(protection::releaseOwn);
        }
        registration = protection.pinOf(block.slab()).establish(Need.ESSENTIAL).registration();
        localKey = registration.localKey();
    }

    /** A hold for a worker that is lent the queue pair. */
    Holds borrow() {
        holds.retain();
        return holds;
    }

    void release() {
        holds.release();
    }
}
