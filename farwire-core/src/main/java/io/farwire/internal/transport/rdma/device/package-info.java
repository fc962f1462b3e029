/**
 * All that the RDMA transport knows of a card. The real binding and the simulated card both implement it.
 *
 * <p>A call that fails throws {@link io.farwire.internal.card.CardException}. Closing twice does nothing, and closing
 * works after the device has gone. Close in this order: queue pair, connection id, completion queue, window,
 * registration, domain, channel, fabric; and free memory last. Descriptors are for {@code Poller.watch}, never block,
 * and stay readable until they are drained.
 */
package io.farwire.internal.transport.rdma.device;
