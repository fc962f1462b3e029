/**
 * All that the RDMA transport knows of a card. The real binding and the simulated card both implement it.
 *
 * <p>A call that fails throws {@link io.farwire.internal.transport.rdma.device.DeviceException}. Closing twice does nothing, and closing
 * works after the device has gone. Close in this order: queue pair, connection id, completion queue, window,
 * registration, domain, channel, fabric; and free memory last. Descriptors are for {@code Poller.watch}, never block,
 * and stay readable until they are drained.
 *
 * <p>Making, connecting or closing anything is a command to the card's firmware, which can take milliseconds. Only a
 * worker may do that. A loop may post, poll, arm and read events.
 */
package io.farwire.internal.transport.rdma.device;
