package io.farwire.testkit;

/** What stands behind an RDMA device. */
public enum Driver {
    /** Soft-RoCE. */
    RXE,
    /** Soft-iWARP. */
    SIW,
    /** A real card. */
    HARDWARE
}
