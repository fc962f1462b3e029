package io.farwire.cli.files;

/**
 * What a receiver says about a file or a link. On the wire it is one byte, its ordinal. The answers that ask for a
 * comparison are followed by a {@link ContentDigest}, perhaps in a later message, so that both ends read at once.
 */
enum Answer {
    /** Go ahead. */
    ACCEPTED,
    /** It will not be stored, and a warning has said why. */
    REFUSED,
    /** A file of that size is there, and will stay. Its digest follows. */
    PRESENT,
    /** A file of that size is there, and may be replaced. Its digest follows. */
    REPLACEABLE,
    /** An earlier transfer left the start of the file. Its u64 length follows, and then its digest. */
    PARTIAL;

    /** Starts a message of answers. */
    static final byte ANSWERS = 'A';
    /** Starts a message that names something which the receiver could not keep, in UTF-8. */
    static final byte WARNING = 'W';
    /** The least {@code max-message} that a sender can have, and so the longest message of a receiver. */
    static final int MAX_MESSAGE_BYTES = 1024;
}
