package io.farwire;

import io.farwire.internal.node.NodeFactory;
import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;
import javax.net.ssl.SSLContext;

/**
 * A node's settings. Immutable; {@code toString} lists those that differ from their defaults, and never a key.
 *
 * <p>Each setting takes its value from the first of these that has one:
 *
 * <ol>
 *   <li>the builder;
 *   <li>a system property, such as {@code farwire.max-message};
 *   <li>an environment variable, such as {@code FARWIRE_MAX_MESSAGE};
 *   <li>the settings file, named by {@link Builder#file}, {@code farwire.config} or {@code FARWIRE_CONFIG};
 *   <li>its default.
 * </ol>
 *
 * <p>A property or variable that misspells a setting is refused. One that resembles none, such as {@code
 * FARWIRE_VERSION}, is ignored.
 */
public interface Settings {
    /** Starts a set of settings. */
    static Builder builder() {
        return NodeFactory.newSettings();
    }

    /**
     * The value of a setting, as a settings file would give it, such as {@code "64 MiB"} for {@code "max-message"}.
     *
     * @throws IllegalArgumentException if there is none of that name
     */
    String get(String name);

    /**
     * Collects settings. One thread at a time may use it, and a later value replaces an earlier one. An unknown name
     * or a bad value throws {@link IllegalArgumentException}, whose message says where it came from and what to write.
     */
    interface Builder {
        /** Sets a value by its documented name, such as {@code set("max-message", "1 GiB")}. */
        Builder set(String name, String value);

        /** Sets {@code wait}: what a loop does when it has no work. */
        Builder waitPolicy(WaitPolicy policy);

        /** Sets {@code loops}: the most loop threads that the node starts. The default is half the cores, from 1 to 16. */
        Builder loops(int count);

        /** Sets {@code transports}: those that {@code host:port} may use, in any order. */
        Builder transports(Transport first, Transport... more);

        /** Names the settings file, which {@link #build()} reads. */
        Builder file(Path file);

        /**
         * Adds a copy of a shared key, of at least 16 bytes. A peer must prove that it has one of this node's keys, of
         * which there may be eight, counting those in the key file.
         */
        Builder key(byte[] secret);

        /**
         * Sets {@code key-file}, which is read again whenever it changes. It is either text with one key a line, where a key is
         * the line's UTF-8 bytes, or one key in binary.
         */
        Builder keyFile(Path file);

        /** Has the ends prove themselves by mutual TLS 1.3 with this context's keys and trust, in place of the {@code tls} settings. */
        Builder sslContext(SSLContext context);

        /** Has this make the node's loop threads, for example to name them or to pin them to cores. They must be platform threads. */
        Builder threadFactory(ThreadFactory factory);

        /**
         * Reads the system properties, the environment and the files, as they are now.
         *
         * @throws IllegalArgumentException if any of them holds a mistake, or a file cannot be read
         */
        Settings build();
    }
}
