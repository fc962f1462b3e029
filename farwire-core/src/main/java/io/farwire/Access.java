package io.farwire;

/** What a grant lets a peer do. */
public enum Access {
    /** Copy bytes out. */
    READ,
    /** Copy bytes in. */
    WRITE,
    /** Compare-and-swap and fetch-and-add, on aligned 8-byte words. */
    ATOMIC
}
