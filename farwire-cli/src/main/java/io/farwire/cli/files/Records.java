package io.farwire.cli.files;

import java.nio.file.attribute.PosixFilePermission;
import java.util.EnumSet;
import java.util.Set;

/**
 * The file protocol. A sender's messages hold whole records, which spell out a walk of a tree. Each is a tag byte and
 * the little-endian fields given here. A name is one byte of length and that many bytes, and is never a path.
 */
final class Records {
    /** Goes into a folder: u16 mode, name. */
    static final byte ENTER = 1;
    /** Goes back to the folder above. */
    static final byte LEAVE = 2;
    /** Starts a file: u16 mode, name. */
    static final byte BEGIN = 3;
    /** More of the file: u32 length, bytes. */
    static final byte DATA = 4;
    /** Ends the file: u64 size, u32 CRC32C of its name and its bytes. */
    static final byte END = 5;
    /** Drops the file, which the sender could not finish. */
    static final byte ABANDON = 6;
    /** Ends the transfer: u64 files, u64 bytes, u64 paths that were skipped. */
    static final byte FINISH = 7;

    /** Says how much of the file is to come, so that it can be refused before it fills the disk: u64 bytes. */
    static final byte EXPECT = 8;

    static final int MAX_MESSAGE_BYTES = 1 << 20;
    static final int MAX_NAME_BYTES = 255;
    static final int MAX_DEPTH = 256;
    static final int PERMISSION_BITS = 0b111_111_111;

    private Records() {}

    static int mode(Set<PosixFilePermission> permissions) {
        int mode = 0;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            mode = mode << 1 | (permissions.contains(permission) ? 1 : 0);
        }
        return mode;
    }

    static Set<PosixFilePermission> permissions(int mode) {
        var permissions = EnumSet.noneOf(PosixFilePermission.class);
        int bit = 1 << 8;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((mode & bit) != 0) {
                permissions.add(permission);
            }
            bit >>= 1;
        }
        return permissions;
    }
}
