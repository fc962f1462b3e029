package io.farwire;

import java.util.Locale;

/** What carries a connection's data. These are tried in this order; more may be added. */
public enum Transport {
    /** Shared memory, between processes on one host. */
    SHM,
    /** An RDMA card: InfiniBand, RoCE or iWARP. */
    RDMA,
    /** A TCP socket. */
    TCP;

    /** The name in addresses and output: {@code shm}, {@code rdma} or {@code tcp}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
