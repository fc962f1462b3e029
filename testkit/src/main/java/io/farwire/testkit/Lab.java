package io.farwire.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this machine offers to an RDMA test, read afresh on every call and never through the code under test. */
public final class Lab {
    private static final Path DEVICES = Path.of("/sys/class/infiniband");
    private static final Path PORT_RANGE = Path.of("/proc/sys/net/ipv4/ip_local_port_range");
    private static final Path KERNEL_COMMAND_LINE = Path.of("/proc/cmdline");
    private static final List<String> BOOT_PARAMETERS = Files.isReadable(KERNEL_COMMAND_LINE)
            ? List.of(read(KERNEL_COMMAND_LINE).split("\\s+"))
            : List.of();
    private static final Pattern LINK = Pattern.compile("link (\\S+)/\\d+ state ACTIVE .*netdev (\\S+)");
    private static final Pattern DROPPED = Pattern.compile("dropped (\\d+)");
    private static final Pattern COUNT = Pattern.compile("(?<= )([a-zA-Z]\\w*) (\\d{1,18})(?=\\s|$)");

    /** An RDMA device with an active port, and the network interface that the port sits on. */
    public record Device(String name, Driver driver, String networkInterface) {
        /** Its first routable IPv4 address. */
        public InetAddress ipv4() {
            return address(Inet4Address.class);
        }

        /** Its first routable IPv6 address. */
        public InetAddress ipv6() {
            return address(Inet6Address.class);
        }

        /** Its routable addresses, without the scope that the JDK would print after them. */
        public List<InetAddress> addresses() {
            try {
                return Stream.ofNullable(NetworkInterface.getByName(networkInterface))
                        .flatMap(NetworkInterface::inetAddresses)
                        .filter(address -> !address.isLinkLocalAddress())
                        .map(address -> toAddress(address.getAddress()))
                        .toList();
            } catch (SocketException e) {
                throw new UncheckedIOException(e);
            }
        }

        private InetAddress address(Class<? extends InetAddress> family) {
            return addresses().stream()
                    .filter(family::isInstance)
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException(this + " has no " + family.getSimpleName()));
        }
    }

    private Lab() {}

    /** The devices in name order: two in a lone guest, one on a wire, and none on most hosts. */
    public static List<Device> devices() {
        if (!Files.isDirectory(DEVICES)) {
            return List.of();
        }
        return inGuest() ? guestDevices() : askForDevices();
    }

    /** Starting a program is slow in a guest, and there a device's name says which interface it sits on. */
    private static List<Device> guestDevices() {
        try (Stream<Path> devices = Files.list(DEVICES)) {
            return devices.filter(
                            device -> read(device.resolve("ports/1/state")).contains("ACTIVE"))
                    .map(device -> device.getFileName().toString())
                    .sorted()
                    .map(name -> new Device(name, driverOf(name), "eth" + name.charAt(name.length() - 1)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<Device> askForDevices() {
        var devices = new TreeMap<String, Device>();
        LINK.matcher(Child.run(tool("rdma"), "link", "show")).results().forEach(link -> {
            String name = link.group(1);
            devices.putIfAbsent(name, new Device(name, driverOf(name), link.group(2)));
        });
        return List.copyOf(devices.values());
    }

    /** The first device. Having none fails the test. */
    public static Device device() {
        return devices().stream()
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No RDMA device. Run this test with ./test --lab."));
    }

    /** The folder that a guest shares with its host. Every other is in memory, which Linux treats differently. */
    public static Path guestDisk() throws IOException {
        requireGuest();
        return Path.of(Files.readString(Path.of("/run/job/cwd")));
    }

    /** The first device's driver. */
    public static Driver driver() {
        return device().driver();
    }

    /** The first device's IPv4 address. */
    public static InetAddress ipv4() {
        return device().ipv4();
    }

    /** The first device's IPv6 address. */
    public static InetAddress ipv6() {
        return device().ipv6();
    }

    /** Whether this is a guest of {@code lab/rdma-vm}, where a test may break things. */
    public static boolean inGuest() {
        return bootParameter("rdma_vm.driver").isPresent();
    }

    /** Whether this guest is one of two on a wire. */
    public static boolean onWire() {
        return bootParameter("rdma_vm.host").isPresent();
    }

    /** This guest's number on the wire: 1 or 2. */
    public static int host() {
        return Integer.parseInt(bootParameter("rdma_vm.host")
                .orElseThrow(() -> new IllegalStateException("Not on a wire. Run this test with ./test --wire.")));
    }

    /** The other guest's IPv4 address. */
    public static InetAddress peerIpv4() {
        return peerOf(ipv4());
    }

    /** The other guest's IPv6 address. */
    public static InetAddress peerIpv6() {
        return peerOf(ipv6());
    }

    /** From {@code rdma resource show}, over all devices: {@code pd}, {@code cq}, {@code qp}, {@code cm_id}, {@code mr}. */
    public static Map<String, Long> resources() {
        return sumByName(Child.run(tool("rdma"), "resource", "show"));
    }

    /** From {@code rdma statistic show}, over all devices. Only rxe and real cards have any. */
    public static Map<String, Long> counters() {
        return sumByName(Child.run(tool("rdma"), "statistic", "show"));
    }

    /** One of {@link #counters}, such as {@code rcvd_rnr_err}. A missing one fails the test rather than read as 0. */
    public static long counter(String name) {
        Map<String, Long> counters = counters();
        Long value = counters.get(name);
        if (value == null) {
            throw new IllegalStateException("No counter " + name + " among " + counters.keySet());
        }
        return value;
    }

    /** How many file descriptors this process has open. */
    public static long openDescriptors() {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors.count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Removes a device until the fault is closed. Guests only. */
    public static Fault removeDevice(Device device) {
        administer("rdma", "link delete " + device.name());
        return new Fault(() -> addDevice(device));
    }

    private static void addDevice(Device device) {
        String type = device.driver().name().toLowerCase(Locale.ROOT);
        administer("rdma", "link add %s type %s netdev %s".formatted(device.name(), type, device.networkInterface()));
        administer("chmod", "-R a+rwX /dev/infiniband");
    }

    /** Impairs what this guest sends on the wire, as in {@code "loss 2% delay 1ms"}, until the fault is closed. */
    public static Fault netem(String impairment) {
        return netem(device(), impairment);
    }

    /** As {@link #netem(String)}, on this device's wire. It takes the place of any earlier impairment there. */
    public static Fault netem(Device device, String impairment) {
        String sound = "qdisc change dev " + device.networkInterface() + " root netem limit 10000 rate 0bit";
        administer("tc", sound + " " + impairment);
        return new Fault(() -> administer("tc", sound));
    }

    /** How many packets {@link #netem} has dropped since this guest started. */
    public static long droppedPackets() {
        return DROPPED.matcher(Child.run(tool("tc"), "-s", "qdisc", "show"))
                .results()
                .mapToLong(dropped -> Long.parseLong(dropped.group(1)))
                .sum();
    }

    /** Brings up the second wire between two guests, at 198.51.100.HOST with a device of its own, until the fault is closed. */
    public static Fault secondWire() {
        Device second = new Device(driver().name().toLowerCase(Locale.ROOT) + "1", driver(), "eth1");
        administer("ip", "addr add 198.51.100.%d/24 dev eth1".formatted(host()));
        administer("ip", "link set eth1 mtu 9000 up");
        Await.until(
                "a carrier",
                () -> read(Path.of("/sys/class/net/eth1/operstate")).contains("up"));
        addDevice(second);
        return new Fault(() -> {
            administer("rdma", "link delete " + second.name());
            administer("ip", "addr flush dev eth1");
            administer("ip", "link set eth1 down");
        });
    }

    /**
     * Adds the Soft-RoCE devices {@code card1} and {@code card2}, at 10.1.0.1 and 10.2.0.1, until the fault is closed. They have jumbo
     * frames, and the router between them does not.
     */
    public static Fault narrowRouter() {
        administer("ip", "netns add router");
        for (int n : List.of(1, 2)) {
            administer(
                    "ip", "link add host%1$d mtu 9000 type veth peer name port%1$d mtu 1500 netns router".formatted(n));
            administer("ip", "addr add 10.%1$d.0.1/24 dev host%1$d".formatted(n));
            administer("ip", "link set host%d up".formatted(n));
            administer("ip", "-n router addr add 10.%1$d.0.254/24 dev port%1$d".formatted(n));
            administer("ip", "-n router link set port%d up".formatted(n));
            administer("ip", "route add 10.%2$d.0.0/24 via 10.%1$d.0.254 dev host%1$d metric 9".formatted(n, 3 - n));
            administer("rdma", "link add card%1$d type rxe netdev host%1$d".formatted(n));
        }
        administer("ip", "netns exec router " + tool("sysctl") + " -qw net.ipv4.ip_forward=1");
        administer("chmod", "-R a+rwX /dev/infiniband");
        return new Fault(() -> {
            for (int n : List.of(1, 2)) {
                administer("rdma", "link delete card" + n);
                administer("ip", "link delete host" + n);
            }
            administer("ip", "netns delete router");
        });
    }

    /** Takes a device's link down, until the fault is closed. It keeps its IPv4 address. */
    public static Fault linkDown(Device device) {
        // Virtio would keep its last packets while it is down, and rxe wait 50 s for them to destroy their queue pair.
        try (Fault _ = netem(device, "loss 100%")) {
            administer("ip", "link set " + device.networkInterface() + " down");
        }
        return new Fault(() -> administer("ip", "link set " + device.networkInterface() + " up"));
    }

    /** Has TCP and the connection manager choose their own ports from this range, until the fault is closed. */
    public static Fault confinePorts(int first, int last) {
        requireGuest();
        String usual = Child.run("cat", PORT_RANGE.toString());
        write(PORT_RANGE, first + " " + last);
        return new Fault(() -> write(PORT_RANGE, usual));
    }

    /** Throws outside a guest. Call it before anything that would harm a real machine. */
    public static void requireGuest() {
        if (!inGuest()) {
            throw new IllegalStateException("Refusing to inject a fault outside a lab guest.");
        }
    }

    static Map<String, Long> sumByName(String report) {
        var sums = new TreeMap<String, Long>();
        COUNT.matcher(report).results().forEach(n -> sums.merge(n.group(1), Long.parseLong(n.group(2)), Long::sum));
        return sums;
    }

    private static void administer(String program, String arguments) {
        requireGuest();
        var command = new ArrayList<>(List.of(tool(program)));
        command.addAll(List.of(arguments.split(" ")));
        Child.run(command.toArray(String[]::new));
    }

    /** An ordinary user's PATH lacks the administrator's tools. */
    private static String tool(String name) {
        Path inSbin = Path.of("/usr/sbin", name);
        return Files.isExecutable(inSbin) ? inSbin.toString() : name;
    }

    /** Both software drivers name their parent interface. Of the two, only Soft-iWARP is an RNIC. */
    private static Driver driverOf(String name) {
        Path device = DEVICES.resolve(name);
        if (Files.exists(device.resolve("parent"))) {
            return read(device.resolve("node_type")).contains("RNIC") ? Driver.SIW : Driver.RXE;
        }
        return read(device.resolve("node_desc")).startsWith("Software iWARP") ? Driver.SIW : Driver.HARDWARE;
    }

    /** On a wire, a guest's number ends its address. */
    private static InetAddress peerOf(InetAddress own) {
        byte[] address = own.getAddress();
        address[address.length - 1] = (byte) (3 - host());
        return toAddress(address);
    }

    private static InetAddress toAddress(byte[] address) {
        try {
            return InetAddress.getByAddress(address);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static Optional<String> bootParameter(String name) {
        return BOOT_PARAMETERS.stream()
                .filter(word -> word.startsWith(name + "="))
                .map(word -> word.substring(name.length() + 1))
                .findFirst();
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void write(Path file, String text) {
        try {
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
