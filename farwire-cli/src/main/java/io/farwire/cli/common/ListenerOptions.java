package io.farwire.cli.common;

import io.farwire.Address;
import io.farwire.Settings;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.Credentials;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a command that listens takes, as a mixin. Unless it is told to, such a command never lets in the whole network. */
public final class ListenerOptions extends NodeOptions {
    private static final int KEY_BYTES = 32;

    @Option(
            names = "--open",
            description =
                    "Lets in peers that have no key, and encrypts nothing. Without this or a key, a one-time key is made.")
    private boolean open;

    private @Nullable String oneTimeKey;

    @Override
    Optional<String> key() {
        return Optional.ofNullable(oneTimeKey);
    }

    /** As {@link #settings(Map)}, with a one-time key if the address calls for one. */
    public Settings settingsFor(Address address, Map<String, String> overrides) throws Failure {
        Settings given = settings(overrides);
        boolean isGuarded = !((Config) given).credentials().equals(Credentials.NONE);
        if (open && isGuarded) {
            throw new Failure("--open lets everyone in, but a key or a certificate is set too. Remove one of them.");
        }
        if (open || isGuarded || resolve(address).isLoopbackAddress()) {
            return given;
        }
        byte[] secret = new byte[KEY_BYTES];
        new SecureRandom().nextBytes(secret);
        oneTimeKey = HexFormat.of().formatHex(secret);
        return settings(overrides);
    }

    /**
     * Says that peers can connect, and how.
     *
     * @param command the peer's, up to its address
     */
    public void announce(Address address, String command) throws Failure {
        if (oneTimeKey != null) {
            Address reachable = new Address(address.scheme(), reachableHost(address), address.port());
            // A shell would take the brackets of an IPv6 address for a pattern.
            String to = reachable.host().contains(":") ? "'" + reachable + "'" : reachable.toString();
            Terminal.err("There is no key, so this one was made for this run. On the other host:");
            Terminal.err("  " + command + " " + to + " --key " + oneTimeKey);
        } else if (open && !resolve(address).isLoopbackAddress()) {
            Terminal.complain("warning: anyone who can reach " + address + " may connect, and nothing is encrypted.");
        }
        Terminal.err(Service.LISTENING + address);
    }

    private static InetAddress resolve(Address address) throws Failure {
        try {
            return InetAddress.getByName(address.host());
        } catch (UnknownHostException _) {
            throw new Failure(
                    "The host name '" + address.host() + "' is unknown. Check its spelling, or use an IP address.");
        }
    }

    /** For a wildcard, an address of the first interface that has one. Bridges for containers come later. */
    private static String reachableHost(Address address) throws Failure {
        InetAddress bound = resolve(address);
        if (!bound.isAnyLocalAddress()) {
            return address.host();
        }
        try {
            return NetworkInterface.networkInterfaces()
                    .filter(ListenerOptions::isUp)
                    .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(own -> !own.isLoopbackAddress() && !own.isLinkLocalAddress())
                    .filter(own -> own instanceof Inet4Address || bound instanceof Inet6Address)
                    .map(own -> own.getHostAddress().replaceFirst("%.*", ""))
                    .findFirst()
                    .orElse("localhost");
        } catch (SocketException _) {
            return "localhost";
        }
    }

    private static boolean isUp(NetworkInterface candidate) {
        try {
            return candidate.isUp();
        } catch (SocketException _) {
            return false;
        }
    }
}
