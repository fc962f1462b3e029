/**
 * RDMA verbs and the RDMA connection manager. Start at {@link io.farwire.verbs.Verbs} and {@link
 * io.farwire.verbs.CmChannel}.
 *
 * <p>Objects may be closed in any order, more than once and from any thread: closing one first closes what depends on
 * it, and using a closed one throws {@link java.lang.IllegalStateException}. A failed native call throws {@link
 * io.farwire.verbs.VerbsException}. Blocking waits occupy a carrier thread, and notice a close or an interrupt within
 * 50 ms; an event loop should wait on the descriptors instead.
 *
 * <p>The enums follow the C headers, and may gain constants. A value that this release does not know is {@code UNKNOWN}.
 */
package io.farwire.verbs;
