package io.farwire.internal.transport.rdma.route;

import io.farwire.Fallback;
import io.farwire.internal.transport.rdma.device.Port;

/**
 * A port that cannot be used.
 *
 * @param detail a sentence or two that name the port, the cause and the fix
 */
public record RejectedPort(Port port, Fallback.Reason reason, String detail) {}
