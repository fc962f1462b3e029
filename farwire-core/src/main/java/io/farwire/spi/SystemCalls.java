package io.farwire.spi;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What the JDK does not offer on a socket's descriptor. One thread at a time may use an instance. */
public interface SystemCalls {
    /** For {@link #setHopLimit}: the system's own. From {@link #synHopLimit}: unknown. */
    int NO_HOP_LIMIT = -1;

    /**
     * A process and its user.
     *
     * @param pid zero for a process in another PID namespace
     * @param uid the user's id
     */
    record Credentials(int pid, int uid) {}

    /** Whether a connect has succeeded. A failure is left for the socket's owner to find. */
    boolean isConnected(int socket);

    /** Up to 128 of the bytes that wait, which stay there. None at the end of the stream, and null until then. */
    byte @Nullable [] peek(int socket, int most) throws IOException;

    /** Takes bytes that have been looked at. */
    void skip(int socket, int bytes) throws IOException;

    /** Sets the TTL or hop limit of what a socket sends. An IPv6 socket may speak either version. */
    void setHopLimit(int socket, int hops) throws IOException;

    /** Makes a listener keep each connection's SYN, for {@link #synHopLimit}. */
    void saveSyns(int listener) throws IOException;

    /** The TTL or hop limit with which an accepted socket's SYN arrived. The kernel tells it only once. */
    int synHopLimit(int socket);

    /** The soft limit on open descriptors, which can change while the process runs. Zero if the kernel will not say. */
    int descriptorLimit();

    /**
     * The number that the next descriptor would get, or {@link Integer#MAX_VALUE} if there is none. The kernel gives
     * out the lowest free number, so at least that many are open.
     *
     * @param open any descriptor that is open, and is not a file with locks
     */
    int lowestFreeDescriptor(int open);
}
