package io.farwire.internal.runtime.config.parse;

import io.farwire.spi.AddressRange;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An IPv4 or IPv6 network: the addresses that share their first {@code prefixLength} bits with {@code address}. */
public record IpNetwork(InetAddress address, int prefixLength) implements AddressRange {
    /** Stricter than the JDK, which reads "10.1" as 10.0.0.1, and "010" as ten where other tools read eight. */
    private static final Pattern IPV4 = Pattern.compile("(?:(?:0|[1-9][0-9]{0,2})\\.){3}(?:0|[1-9][0-9]{0,2})");

    private static final Pattern CIDR =
            Pattern.compile("(" + IPV4 + "|\\[?[0-9a-fA-F]*:[0-9a-fA-F:.]+]?)(?:/([0-9]{1,3}))?");

    public IpNetwork {
        int bits = bits(address);
        if (prefixLength < 0 || prefixLength > bits) {
            throw new IllegalArgumentException(
                    "The prefix length of " + address.getHostAddress() + " must be 0 to " + bits + ".");
        }
    }

    /** The network of just this address. */
    public static IpNetwork of(InetAddress address) {
        return new IpNetwork(address, bits(address));
    }

    /** Reads CIDR notation. An address alone is a network of one. Makes no name look-up. */
    public static IpNetwork parse(String text) {
        Matcher parts = CIDR.matcher(UserText.tidy(text));
        String expected = UserText.quote(text) + " is not a network such as 192.0.2.0/24 or 2001:db8::/32.";
        if (!parts.matches()) {
            throw new IllegalArgumentException(expected);
        }
        InetAddress address;
        try {
            address = InetAddress.ofLiteral(parts.group(1));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(expected, e);
        }
        return parts.group(2) == null ? of(address) : new IpNetwork(address, Integer.parseInt(parts.group(2)));
    }

    @Override
    public boolean contains(InetAddress other) {
        BigInteger difference = new BigInteger(1, address.getAddress()).xor(new BigInteger(1, other.getAddress()));
        return bits(other) == bits(address) && difference.bitLength() <= bits(address) - prefixLength;
    }

    @Override
    public String toString() {
        return address.getHostAddress() + "/" + prefixLength;
    }

    private static int bits(InetAddress address) {
        return address.getAddress().length * Byte.SIZE;
    }
}
