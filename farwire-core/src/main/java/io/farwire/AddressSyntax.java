package io.farwire;

import io.farwire.Address.Scheme;
import java.net.InetAddress;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** How an {@link Address} is written. Every refusal is an {@link IllegalArgumentException} with the fix. */
final class AddressSyntax {
    private static final List<String> SCHEMES = List.of("rdma", "shm", "tcp", "rdmacm");
    private static final Pattern NAME = Pattern.compile("(?![-.])(?!.*\\.\\.)[a-z0-9_.-]{1,254}");
    private static final Pattern NUMERIC = Pattern.compile("[0-9.]+");
    private static final Pattern IPV4 = Pattern.compile("(0|[1-9][0-9]{0,2})(\\.(0|[1-9][0-9]{0,2})){3}");
    private static final Pattern IPV6 = Pattern.compile("[0-9a-f:.]+");
    private static final Pattern ZONE = Pattern.compile("%[\\p{Graph}&&[^%/\\[\\]]]{1,64}");
    private static final int MAX_PORT = 65_535;

    private AddressSyntax() {}

    static Address parse(String text) {
        try {
            // Text that is pasted from a page can bring invisible marks and odd spaces with it.
            String tidy =
                    text.replaceAll("\\p{Cf}", "").replaceAll("\\p{Zs}", " ").strip();
            int slashes = tidy.indexOf("://");
            return slashes < 0
                    ? hostAndPort(Scheme.AUTO, tidy)
                    : hostAndPort(
                            scheme(tidy.substring(0, slashes).strip()),
                            tidy.substring(slashes + 3).strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Bad address " + quote(text) + ". " + e.getMessage(), e);
        }
    }

    /** The host as an address keeps it. */
    static String checkedHost(String host) {
        if (host.isEmpty() || host.equals("*")) {
            throw new IllegalArgumentException(
                    "A host is needed: use localhost for this machine, or 0.0.0.0 to listen on all its addresses.");
        }
        int percent = host.indexOf('%');
        String zone = percent < 0 ? "" : host.substring(percent);
        String bare = host.substring(0, host.length() - zone.length()).toLowerCase(Locale.ROOT);
        if (bare.contains(":")) {
            require(
                    isIpv6(bare) && (zone.isEmpty() || ZONE.matcher(zone).matches()),
                    host,
                    "an IPv6 address such as 2001:db8::1 or fe80::1%eth0");
        } else if (NUMERIC.matcher(host).matches()) {
            require(
                    IPV4.matcher(host).matches() && isLiteral(host),
                    host,
                    "an IPv4 address: four numbers from 0 to 255, with no leading zeros");
        } else {
            require(
                    zone.isEmpty() && NAME.matcher(bare).matches(),
                    host,
                    "a host name: ASCII letters, digits, hyphens and dots");
        }
        return bare + zone;
    }

    static void checkPort(int port) {
        if (port < 0 || port > MAX_PORT) {
            throw badPort(String.valueOf(port));
        }
    }

    private static Scheme scheme(String name) {
        if (!SCHEMES.contains(name.toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException(
                    "The scheme must be rdma, shm, tcp or rdmacm, or left out for the best transport.");
        }
        return Scheme.valueOf(name.toUpperCase(Locale.ROOT));
    }

    private static Address hostAndPort(Scheme scheme, String text) {
        String rest = text.endsWith("/") ? text.substring(0, text.length() - 1) : text;
        if (rest.contains("/")) {
            throw new IllegalArgumentException("Write host:port or scheme://host:port, with no path.");
        }
        int colon = rest.lastIndexOf(':');
        if (colon < 0 || colon < rest.lastIndexOf(']') || colon == rest.length() - 1) {
            throw new IllegalArgumentException("Write the host and the port, as in localhost:7000 or [::1]:7000.");
        }
        String host = rest.substring(0, colon).strip();
        String port = rest.substring(colon + 1).strip();
        if (host.startsWith("[") && host.endsWith("]")) {
            // A URL writes the percent sign before a zone as %25.
            host = host.substring(1, host.length() - 1).strip().replaceFirst("%25(?=\\p{Alpha})", "%");
        } else if (host.contains(":")) {
            throw new IllegalArgumentException(
                    "Write host:port or scheme://host:port, with an IPv6 host in brackets, as in [::1]:7000.");
        }
        if (!port.matches("[0-9]{1,5}")) {
            throw badPort(port);
        }
        return new Address(scheme, host, Integer.parseInt(port));
    }

    /** Short, and safe for a log or a terminal. */
    private static String quote(String text) {
        return "\"%.120s\"".formatted(text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?"));
    }

    private static boolean isIpv6(String text) {
        return IPV6.matcher(text).matches() && isLiteral(text);
    }

    private static boolean isLiteral(String text) {
        try {
            var _ = InetAddress.ofLiteral(text);
            return true;
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }

    private static void require(boolean valid, String host, String expected) {
        if (!valid) {
            throw new IllegalArgumentException("The host " + quote(host) + " is not " + expected + ".");
        }
    }

    private static IllegalArgumentException badPort(String port) {
        return new IllegalArgumentException("The port must be 0 to " + MAX_PORT + ", not " + quote(port) + ".");
    }
}
