/**
 * Messages, requests and remote memory over RDMA, shared memory and TCP. Start at {@link io.farwire.Node}.
 *
 * <p>Applications implement the callbacks: {@link io.farwire.Handler}, {@link io.farwire.Acceptor},
 * {@link io.farwire.ReplyHandler}, {@link io.farwire.SendListener}, {@link io.farwire.Completion} and
 * {@link io.farwire.ByteStream.Server}. Farwire alone implements the other interfaces, which may gain methods. Every
 * enum but {@link io.farwire.SendResult} may gain constants, so give a {@code switch} on one a default, and store its
 * names rather than its ordinals.
 *
 * <p>The packages under {@code io.farwire.internal} change without notice, also where the class path shows them.
 */
package io.farwire;
