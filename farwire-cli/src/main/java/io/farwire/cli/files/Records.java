package io.farwire.cli.files;

/**
 * What a sender says. Its messages hold whole records, each a tag byte and the little-endian fields given here. A name
 * is one byte of length and that many bytes, and is never a path. Attributes are a u16 mode and the time of the last
 * change, as i64 seconds and u32 nanoseconds.
 *
 * <p>The first five records spell out a walk of a tree, and the receiver gives an {@link Answer} for each that is not a
 * folder's. {@link #FILE} and {@link #ALIAS} are offers. They stay open while the walk goes on, so that no file waits
 * for a round trip, and the other records settle the oldest.
 */
final class Records {
    /** Goes into a folder: attributes, name. */
    static final byte ENTER = 1;
    /** Goes back to the folder above. */
    static final byte LEAVE = 2;
    /** Offers a file: attributes, name, i64 size or {@link #UNKNOWN_SIZE}. */
    static final byte FILE = 3;
    /** A symbolic link: attributes, name, u16 length, the target's bytes. */
    static final byte SYMLINK = 4;
    /** Offers another name for something that came earlier: name. */
    static final byte ALIAS = 5;
    /** Starts the file's content: u64 bytes to keep of the partial file, u64 bytes of data to expect. */
    static final byte BEGIN = 6;
    /** More of the file: u32 length, bytes. */
    static final byte DATA = 7;
    /** A hole in the file: u64 length. */
    static final byte HOLE = 8;
    /** Ends the file: u64 size, u32 CRC32C of its name, its data, and the u64 length of each hole in its place. */
    static final byte END = 9;
    /** Drops the offer, or the file that the sender could not finish. */
    static final byte ABANDON = 10;
    /** The file that the receiver holds has the same content. */
    static final byte SAME = 11;
    /** The file that the receiver holds, and will not replace, has other content. */
    static final byte DIFFERENT = 12;
    /** The alias is a hard link to this entry: u16 count, and the names from the top folder down. */
    static final byte HARD_LINK = 13;
    /** Ends the transfer: u64 files, u64 bytes, u64 paths that the sender could not copy faithfully. */
    static final byte FINISH = 14;

    static final long UNKNOWN_SIZE = -1;
    static final int MAX_MESSAGE_BYTES = 1 << 20;
    static final int MAX_NAME_BYTES = 255;
    static final int MAX_TARGET_BYTES = 4095;
    static final int MAX_DEPTH = 256;
    static final int MAX_OPEN_OFFERS = 512;
    /** More than any file system holds, and far from overflow. */
    static final long MAX_FILE_BYTES = 1L << 62;

    private Records() {}
}
