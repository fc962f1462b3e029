package io.farwire.internal.connection;

/** What every connection of a node offers to a byte stream, beyond the public interface. */
public interface StreamConnection extends WriteThroughConnection {
    /** Tells the peer that this end is about to close, so that it takes the rest without waiting for its reader. */
    void announceClose();

    /** As {@link #close()}, but the peer learns of it only once it has taken everything. */
    void closeWhenDrained();

    /** Queues an empty message behind what was accepted, however full the queue is. Any thread. */
    void sendEmpty();

    /** Ends the connection because this end has failed, which a close then reports. For the loop. */
    void crash(Throwable thrown);

    /** The largest message that never has to wait for the peer's memory budget. */
    int peerWindow();
}
