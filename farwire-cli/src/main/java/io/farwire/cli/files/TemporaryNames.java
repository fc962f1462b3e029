package io.farwire.cli.files;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One transfer's names for unfinished files: {@code .farwire-HASH-TRANSFER-SERIAL.part}. The hash is of the real name, so
 * that a later transfer can find the file. No name is used twice, so nobody can give a real name to another's file.
 */
final class TemporaryNames implements AutoCloseable {
    /** What such a name says. */
    record Parsed(int hash, long transfer) {
        /** Whether a transfer of this process may still be using the file. */
        boolean isInUse() {
            return RUNNING.contains(transfer);
        }
    }

    private static final String PREFIX = ".farwire-";
    private static final Pattern FORM = Pattern.compile("\\.farwire-([0-9a-f]{8})-([0-9a-f]{12})-[0-9a-f]+\\.part");
    private static final int TRANSFER_DIGITS = 12;
    private static final HexFormat HEX = HexFormat.of();
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Set<Long> RUNNING = ConcurrentHashMap.newKeySet();

    private final long transfer = RANDOM.nextLong(1L << (4 * TRANSFER_DIGITS));
    private final AtomicLong serial = new AtomicLong();

    TemporaryNames() {
        RUNNING.add(transfer);
    }

    String next(byte[] name) {
        return PREFIX + HEX.toHexDigits(hash(name)) + "-" + HEX.toHexDigits(transfer, TRANSFER_DIGITS) + "-"
                + Long.toHexString(serial.getAndIncrement()) + ".part";
    }

    /** Null if the name is not of this form. */
    static @Nullable Parsed parse(String name) {
        if (!name.startsWith(PREFIX)) {
            return null;
        }
        Matcher parts = FORM.matcher(name);
        return parts.matches()
                ? new Parsed(HexFormat.fromHexDigits(parts.group(1)), HexFormat.fromHexDigitsToLong(parts.group(2)))
                : null;
    }

    static int hash(byte[] name) {
        var checksum = new CRC32C();
        checksum.update(name);
        return (int) checksum.getValue();
    }

    @Override
    public void close() {
        RUNNING.remove(transfer);
    }
}
