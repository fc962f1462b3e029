/**
 * Counters, request latency, their snapshots, recent events, and Flight Recorder events.
 *
 * <p>One thread writes each counter, and any may read it. It imports nothing else that is internal.
 */
package io.farwire.internal.runtime.stats;
