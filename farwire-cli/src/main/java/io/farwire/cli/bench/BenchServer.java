package io.farwire.cli.bench;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.SendResult;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.parse.UserText;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The server's side of one client's {@link Plan}. A client that strays from its plan loses its connection. */
public class BenchServer implements Handler {
    private final Node node;
    private final ServerBudget budget;
    private final boolean verified;
    private @Nullable Plan plan;
    private @Nullable Region region;
    /** What messages should hold, if the plan is for messages. */
    private @Nullable Payload payload;

    private boolean echoes;
    private boolean numbered;
    private @Nullable Message delayedEcho;
    private long checked;

    /** For {@code ./bench}: its plans are not {@linkplain Plan#verified verified}, and have no bound. */
    protected BenchServer(Node node) {
        this(node, new ServerBudget(Long.MAX_VALUE), false);
    }

    BenchServer(Node node, ServerBudget budget, boolean verified) {
        this.verified = verified;
        this.node = node;
        this.budget = budget;
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        try {
            long answer = plan == null ? prepare(connection, request) : checked;
            ByteBuffer reply = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
            connection.reply(
                    request.requestId(),
                    MemorySegment.ofArray(reply.putLong(answer).array()));
        } catch (Failure | RuntimeException e) {
            connection.replyError(request.requestId(), Failure.reason(e));
        }
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        if (payload == null || message.length() != payload.size()) {
            drop(connection, "It sent a message that was not in its plan.");
        } else if (echoes) {
            echo(connection, message);
        } else if (verified ? payload.matches(message, checked) : !numbered || message.getLong(0) == checked) {
            checked++;
        } else {
            drop(connection, Failure.reason(Client.wrongData("message " + checked)));
        }
    }

    @Override
    public @Nullable Buffer onLargeMessage(Connection connection, long length) {
        if (length > Plan.MAX_BYTES && (payload == null || length != payload.size())) {
            drop(connection, "It offered a message that was not in its plan.");
        }
        return null;
    }

    @Override
    public void onWritable(Connection connection) {
        if (delayedEcho != null && connection.trySend(delayedEcho) != SendResult.FULL) {
            delayedEcho.close();
            delayedEcho = null;
            connection.resume();
        }
    }

    @Override
    public void onError(Connection connection, Throwable error) {
        drop(connection, Failure.reason(error));
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        if (delayedEcho != null) {
            delayedEcho.close();
        }
        if (region != null) {
            region.close();
        }
        if (plan != null) {
            budget.giveBack(plan.serverBytes());
        }
    }

    private long prepare(Connection connection, Message request) throws Failure {
        Plan asked = Plan.decode(request.length() <= Plan.MAX_BYTES ? request.toByteArray() : new byte[0], verified);
        budget.take(asked.serverBytes());
        plan = asked;
        if (!asked.kind().usesRegion()) {
            payload = new Payload(asked.size());
            echoes = asked.kind() == Kind.LATENCY;
            numbered = asked.copies();
            return 0;
        }
        region = node.allocateRegion(asked.serverBytes());
        Access[] rights =
                asked.kind() == Kind.ATOMIC ? new Access[] {Access.ATOMIC} : new Access[] {Access.READ, Access.WRITE};
        return connection.grant(region, 0, asked.serverBytes(), rights).token();
    }

    private void echo(Connection connection, Message message) {
        SendResult result = connection.trySend(message);
        if (result == SendResult.FULL) {
            delayedEcho = message.retain();
            connection.pause();
        } else if (result == SendResult.TOO_LARGE) {
            drop(connection, "It cannot take its own message back.");
        }
    }

    private static void drop(Connection connection, String reason) {
        Terminal.complain("Dropped the client at " + UserText.address(connection.remoteAddress()) + ": " + reason);
        connection.abort();
    }
}
