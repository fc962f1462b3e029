package io.farwire.internal.transport.rdma.device;

/**
 * Something that a card reports outside its completion queues.
 *
 * @param subject the number of the queue pair or port concerned, or zero
 */
public record DeviceEvent(Kind kind, int subject) {
    /** What happened. */
    public enum Kind {
        /** The device failed or was removed. See {@link RdmaDevice#isRemoved()}. */
        DEVICE_GONE,
        /** The queue pair is in error, for instance because its peer used a bad key. */
        QUEUE_PAIR_FAILED,
        /** A completion queue overran, and is ruined. */
        COMPLETION_QUEUE_FAILED,
        /** Data came before the connection manager's last message. See {@link CmId#notifyEstablished()}. */
        FIRST_DATA,
        PORT_DOWN,
        PORT_UP,
        /** The port's GIDs or LID changed. */
        ADDRESS_CHANGED,
        OTHER
    }
}
