package io.farwire.netty;

import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;

/** Runs before any test class is loaded, under Maven and under {@code ./test} alike. */
public final class SuiteSetup implements LauncherSessionListener {
    static final String BAD_HOST = "io.netty.testsuite.badHost";

    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final Logger NETTY_LOG = Logger.getLogger("io.netty");

    /** Takes TCP connections and never answers, so a connect to it times out. */
    private static final ServerSocket SILENT;

    /** Holds a port without listening, so a connect to it is refused. */
    private static final Socket DEAF = new Socket();

    static {
        try {
            SILENT = new ServerSocket(0, 64, ANY_PORT.getAddress());
            DEAF.bind(ANY_PORT);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static InetSocketAddress refusingAddress() {
        return (InetSocketAddress) DEAF.getLocalSocketAddress();
    }

    @Override
    public void launcherSessionOpened(LauncherSession session) {
        configure();
    }

    void configure() {
        // Netty's default is an address outside this machine.
        System.setProperty(BAD_HOST, SILENT.getInetAddress().getHostAddress());
        System.setProperty("io.netty.testsuite.badPort", Integer.toString(SILENT.getLocalPort()));

        // An emulated guest on a busy machine can take longer than the default to open its card. On a wire this JVM
        // runs only other modules' tests, which are about the defaults.
        if (!Lab.onWire()) {
            System.setProperty("farwire.upgrade-timeout", "1 min");
            System.setProperty("farwire.connect-timeout", "2 min");
        }
        // Every buffer is tracked, with the stack that made it but not those that touched it.
        System.setProperty("io.netty.leakDetection.level", "paranoid");
        System.setProperty("io.netty.leakDetection.targetRecords", "0");
        Leaks.install();

        // Many of the tests provoke failures, which Netty logs as warnings.
        NETTY_LOG.setLevel(Level.SEVERE);
        Logger.getLogger("").setLevel(Level.WARNING);
    }
}
