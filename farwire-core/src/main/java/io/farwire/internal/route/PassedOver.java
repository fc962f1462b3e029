package io.farwire.internal.route;

import io.farwire.Fallback;
import io.farwire.internal.card.Port;

/**
 * A port that cannot be used.
 *
 * @param detail a sentence or two that name the port, the cause and the fix
 */
public record PassedOver(Port port, Fallback.Reason reason, String detail) {}
