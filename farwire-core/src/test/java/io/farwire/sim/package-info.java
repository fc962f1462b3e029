/**
 * A simulated RDMA fabric that is stricter than the kernel's software drivers: one thread, virtual time, and every
 * choice drawn from a seed. Start with {@link io.farwire.sim.Simulation}.
 */
package io.farwire.sim;
