package io.farwire.internal.wire;

/**
 * The frames of wire version 2, which {@code docs/wire.md} lays out. A tag's bytes are the type, the lane and the
 * kind. Once the handshake is over, bodies are 64-bit words, then any payload or text.
 */
public final class Frames {
    // In a lane: ordered, and charged to the lane's window.
    public static final int WHOLE = 0x01;
    public static final int BEGIN = 0x02;
    public static final int PIECE = 0x03;
    public static final int SLOT = 0x04;
    public static final int OFFER = 0x05;
    public static final int SLOT_PIECE = 0x06;

    // Control: acted on at once, whatever the lanes are waiting for.
    public static final int CREDIT = 0x10;
    public static final int SYNCED = 0x11;
    public static final int PING = 0x12;
    public static final int PONG = 0x13;
    public static final int GOING_AWAY = 0x14;
    public static final int FAREWELL = 0x15;
    public static final int CANCEL = 0x16;
    public static final int CLOCK = 0x17;
    public static final int WINDOW = 0x18;
    public static final int WINDOW_SHRUNK = 0x19;

    public static final int ARENA_WANTED = 0x20;
    public static final int ARENA = 0x21;
    public static final int FREED = 0x22;
    public static final int GRANT = 0x30;
    public static final int LOOKUP = 0x31;
    public static final int FOUND = 0x32;
    public static final int NOT_FOUND = 0x33;
    public static final int REVOKE = 0x34;
    public static final int RELEASE = 0x35;

    // Region operations that the owner's loop performs.
    public static final int WRITE = 0x36;
    public static final int READ = 0x37;
    public static final int DATA = 0x38;
    public static final int COMPARE_AND_SWAP = 0x39;
    public static final int FETCH_AND_ADD = 0x3A;
    public static final int RESULT = 0x3B;

    /** Part of a frame that is too long for the path. It is the last of the types that keep their order across paths. */
    public static final int FRAGMENT = 0x3F;

    // About one path, or sent on all: neither counted nor replayed.
    public static final int RESET = 0x50;
    public static final int PATH_PING = 0x51;
    public static final int PATH_PONG = 0x52;
    public static final int SUSPECT = 0x53;
    public static final int REPORT = 0x54;
    public static final int FENCE = 0x55;
    public static final int KEY = 0x56;
    public static final int MOVED = 0x57;
    public static final int MORE_PATHS = 0x58;

    /** Other frames, encrypted. An encrypted path carries nothing else. */
    public static final int RECORD = 0x59;

    // The handshake, and the joining of later paths.
    public static final int CHALLENGE = 0x80;
    public static final int GREETING = 0x81;
    public static final int WELCOME = 0x82;
    public static final int REFUSAL = 0x83;
    public static final int TRY = 0x84;
    public static final int NOTE = 0x85;
    public static final int ABANDON = 0x86;
    public static final int KEEPALIVE = 0x87;
    public static final int PROBE = 0x88;
    public static final int COMMIT = 0x89;
    public static final int RESUME = 0x8A;
    public static final int KEY_EXCHANGE = 0x8B;

    /** The lanes that one end may open, the default one too. Each takes two lanes on the wire: one there, and one back for replies. */
    public static final int MOST_LANES = 128;

    // The two of the default lane.
    public static final int MESSAGE_LANE = 0;
    public static final int REPLY_LANE = 1;

    // Kinds of item in a lane. Those from DROPPED on are markers, which have no payload.
    public static final int MESSAGE = 0;
    public static final int REQUEST = 1;
    public static final int REPLY = 2;
    public static final int ERROR = 3;
    public static final int DROPPED = 4;
    public static final int SYNC = 5;
    public static final int LAST_REQUEST = 6;
    public static final int END = 7;
    public static final int OPEN = 8;

    /** The kind of a {@code PIECE} whose sender waits for its credit. */
    public static final int CREDIT_WANTED = 1;

    // The tags of nearly every frame.
    public static final int WHOLE_MESSAGE = WHOLE | MESSAGE_LANE << 8 | MESSAGE << 16;
    public static final int WHOLE_REQUEST = WHOLE | MESSAGE_LANE << 8 | REQUEST << 16;
    public static final int WHOLE_REPLY = WHOLE | REPLY_LANE << 8 | REPLY << 16;

    /** The ids of {@code SYNC}: the sender wants its slots back, is draining, or is flushing. */
    public static final int SYNC_FOR_SLOTS = 0;

    public static final int SYNC_FOR_DRAIN = 1;
    public static final int SYNC_FOR_FLUSH = 2;

    private Frames() {}

    public static int tag(int type, int lane, int kind) {
        return type | lane << 8 | kind << 16;
    }

    public static int type(int tag) {
        return tag & 0xFF;
    }

    public static int lane(int tag) {
        return tag >>> 8 & 0xFF;
    }

    public static int messageLane(int number) {
        return 2 * number;
    }

    public static int replyLane(int number) {
        return 2 * number + 1;
    }

    public static boolean isReplyLane(int lane) {
        return lane % 2 == 1;
    }

    /** The number that the lane's opener gave it. */
    public static int laneNumber(int tag) {
        return lane(tag) / 2;
    }

    public static int kind(int tag) {
        return tag >>> 16;
    }

    /** Whether a frame belongs to the connection's one sequence, rather than to a path. */
    public static boolean isSequenced(int tag) {
        return type(tag) <= FRAGMENT;
    }

    public static boolean isMarker(int kind) {
        return kind >= DROPPED;
    }

    /** A whole item starts with an id, except for a plain message, which needs none. */
    public static int idBytes(int kind) {
        return kind == MESSAGE ? 0 : Long.BYTES;
    }
}
