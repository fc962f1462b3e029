package io.farwire.internal.selftest;

import io.farwire.Access;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Grant;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Region;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** The far end of one {@link SelfTest}. A request's first byte says what it asks for. */
public final class SelfTestServer implements Handler {
    /** The size of the region that it allocates for its peer. */
    public static final int REGION_BYTES = 1 << 20;

    /** Replies with the request. */
    static final byte ECHO = 0;

    /** Grants the region, and replies with the token. */
    static final byte GRANT = 1;

    /** Replies with the region's checksum. */
    static final byte CHECKSUM = 2;

    /** Replies once the grant is revoked. */
    static final byte REVOKE = 3;

    private final Node node;
    private final BooleanSupplier reserve;
    private final Runnable giveBack;
    private @Nullable Region region;
    private @Nullable Grant grant;

    /** @param reserve asked before the region is allocated. If it agrees, {@code giveBack} runs when the connection ends */
    public SelfTestServer(Node node, BooleanSupplier reserve, Runnable giveBack) {
        this.node = node;
        this.reserve = reserve;
        this.giveBack = giveBack;
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        long id = request.requestId();
        byte asked = request.length() == 0 ? -1 : request.getByte(0);
        if (asked == ECHO) {
            connection.reply(id, request.segment());
        } else if (asked == GRANT && region == null) {
            grant(connection, id);
        } else if (asked == CHECKSUM && region != null) {
            reply(connection, id, checksum(region.segment()));
        } else if (asked == REVOKE && grant != null) {
            var _ = grant.revoke().thenRun(() -> reply(connection, id, 0));
        } else {
            connection.replyError(id, "That is no step of a self-test.");
        }
    }

    private void grant(Connection connection, long id) {
        if (!reserve.getAsBoolean()) {
            connection.replyError(id, "The server has no memory left for a region. Raise its --max-memory.");
            return;
        }
        try {
            region = node.allocateRegion(REGION_BYTES);
        } finally {
            if (region == null) {
                giveBack.run();
            }
        }
        grant = connection.grant(region, 0, REGION_BYTES, Access.READ, Access.WRITE, Access.ATOMIC);
        reply(connection, id, grant.token());
    }

    private static void reply(Connection connection, long id, long word) {
        connection.reply(
                id,
                ByteBuffer.allocate(Long.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(word)
                        .array());
    }

    static long checksum(MemorySegment bytes) {
        CRC32C sum = new CRC32C();
        sum.update(bytes.toArray(ValueLayout.JAVA_BYTE));
        return sum.getValue();
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        connection.abort();
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        if (region != null) {
            region.close();
            giveBack.run();
        }
    }
}
