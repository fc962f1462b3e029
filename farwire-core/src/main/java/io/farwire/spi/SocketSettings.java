package io.farwire.spi;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import java.time.Duration;
import java.util.Set;

/** The settings of an adapter's node, and those that an adapter has to apply itself. It is immutable. */
public interface SocketSettings {
    /** The default of {@code send-queue}. An adapter's writes wait in its own queue, where they are not yet copied. */
    int SEND_QUEUE_BYTES = 64 * 1024;

    /** A copy with one setting changed. The name and the value are those of a settings file. */
    SocketSettings with(String name, String value);

    /** As {@link #with}, unless the user has given the setting a value. */
    SocketSettings withDefault(String name, String value);

    /** A copy whose closes wait for any pause of the peer's. */
    SocketSettings withoutCloseTimeout();

    /** All of them. */
    Settings settings();

    /** The value of {@code transports}. */
    Set<Transport> transports();

    /** The value of {@code native}. */
    boolean nativeCalls();

    /** The value of {@code wait}. */
    WaitPolicy waitPolicy();

    /** The value of {@code spin-time}. */
    Duration spinTime();

    /** The value of {@code connect-timeout}. */
    Duration connectTimeout();

    /** The value of {@code upgrade-timeout}. */
    Duration upgradeTimeout();

    /** The value of {@code close-timeout}. */
    Duration closeTimeout();

    /** The value of {@code max-handshakes}. */
    int maxHandshakes();

    /** The value of {@code receive-window}. */
    int receiveWindow();
}
