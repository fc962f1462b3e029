/**
 * What a running node shows to an operator: the answer to {@code farwire status}, the Unix socket that gives it, and Flight Recorder's
 * periodic events.
 *
 * <p>It runs on a thread of its own or on Flight Recorder's, and never waits for a loop. It may import {@code connection} and what lies
 * below that.
 */
package io.farwire.internal.status;
