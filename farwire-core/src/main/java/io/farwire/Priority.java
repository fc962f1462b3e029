package io.farwire;

/** A lane's share of its connection while others have something to send too. No lane is ever starved. */
public enum Priority {
    /** A quarter of the share of {@link #NORMAL}. */
    LOW,
    /** The default. */
    NORMAL,
    /** Four times the share of {@link #NORMAL}. */
    HIGH
}
