package io.farwire.nio.internal.upgrade;

import io.farwire.spi.SystemCalls;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Finds out from {@code /proc} whether a process on this host has the TCP socket that listens at an address. */
final class ListenerOwner {
    private static final Path IPV4_TABLE = Path.of("/proc/self/net/tcp");
    private static final Path IPV6_TABLE = Path.of("/proc/self/net/tcp6");
    private static final String LISTENING = "0A";
    private static final int LOCAL_ADDRESS = 1;
    private static final int STATE = 3;
    private static final int UID = 7;
    private static final int INODE = 9;

    private record Listener(InetAddress host, int uid, String inode) {}

    private ListenerOwner() {}

    /** False only if the kernel shows otherwise. It reads files, so it is not for a loop's thread. */
    static boolean mayBe(SystemCalls.Credentials process, InetSocketAddress address) {
        try {
            return listenersAt(address).stream()
                    .anyMatch(listener -> listener.uid == process.uid() && mayHold(process.pid(), listener.inode));
        } catch (IOException _) {
            return true;
        }
    }

    /** As the kernel chooses: those on the address itself, or else those on the wildcard. */
    private static List<Listener> listenersAt(InetSocketAddress address) throws IOException {
        List<Listener> onPort = read(IPV4_TABLE, address.getPort());
        if (Files.exists(IPV6_TABLE)) {
            onPort.addAll(read(IPV6_TABLE, address.getPort()));
        }
        List<Listener> exact = onPort.stream()
                .filter(listener -> listener.host.equals(address.getAddress()))
                .toList();
        return exact.isEmpty()
                ? onPort.stream()
                        .filter(listener -> listener.host.isAnyLocalAddress())
                        .toList()
                : exact;
    }

    private static List<Listener> read(Path table, int port) throws IOException {
        List<Listener> found = new ArrayList<>();
        try (BufferedReader rows = Files.newBufferedReader(table)) {
            var _ = rows.readLine();
            for (String row; (row = rows.readLine()) != null; ) {
                String[] fields = row.strip().split(" +", -1);
                if (!fields[STATE].equals(LISTENING)) {
                    // The listeners come first.
                    break;
                }
                String[] local = fields[LOCAL_ADDRESS].split(":", -1);
                if (HexFormat.fromHexDigits(local[1]) == port) {
                    found.add(new Listener(host(local[0]), Integer.parseUnsignedInt(fields[UID]), fields[INODE]));
                }
            }
        }
        return found;
    }

    /** The table prints each four bytes of an address as a native integer. */
    private static InetAddress host(String hex) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(hex.length() / 2).order(ByteOrder.nativeOrder());
        for (int at = 0; at < hex.length(); at += 2 * Integer.BYTES) {
            bytes.putInt(HexFormat.fromHexDigits(hex, at, at + 2 * Integer.BYTES));
        }
        return InetAddress.getByAddress(bytes.array());
    }

    /** Another user's descriptors, and those in another PID namespace, cannot be seen. The user then has to do. */
    private static boolean mayHold(int pid, String inode) {
        String socket = "socket:[" + inode + "]";
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
            for (Path descriptor : descriptors) {
                if (isLinkTo(descriptor, socket)) {
                    return true;
                }
            }
            return false;
        } catch (IOException | DirectoryIteratorException _) {
            return true;
        }
    }

    private static boolean isLinkTo(Path descriptor, String target) throws IOException {
        try {
            return Files.readSymbolicLink(descriptor).toString().equals(target);
        } catch (NoSuchFileException closedMeanwhile) {
            return false;
        }
    }
}
