/**
 * Messages, requests and remote memory over RDMA, shared memory and TCP. Start at {@link io.farwire.Node}.
 *
 * <p>Applications implement the callbacks: {@link io.farwire.Handler}, {@link io.farwire.Acceptor},
 * {@link io.farwire.ReplyHandler}, {@link io.farwire.SendListener} and {@link io.farwire.Completion}. Farwire alone
 * implements the other interfaces, which may gain methods.
 */
package io.farwire;
