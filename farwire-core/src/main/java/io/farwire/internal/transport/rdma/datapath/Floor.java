package io.farwire.internal.transport.rdma.datapath;

import java.lang.foreign.MemorySegment;

/** The memory that a link has even while it is idle, laid out as {@link QueuePairConfig} says. */
public record Floor(MemorySegment memory, int localKey) {}
