package io.farwire.internal.handshake.auth;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import org.jspecify.annotations.Nullable;

/** Runs one end of a {@link KeyExchange} over a link: each turn on a worker, and each message in as many frames as it takes. Only the link's loop may use it. */
public final class Authenticator {
    /** The tag of each piece of a message but the last. */
    private static final int CONTINUED = Frames.tag(Frames.KEY_EXCHANGE, 0, 1);

    /** TLS takes three, if the server asks for another key share. */
    private static final int MOST_TURNS = 4;

    /** Exactly one of these is called, unless it is closed first. */
    public interface Outcome {
        /** This end's last message is on the link. What it throws goes to {@link #failed}. */
        void authenticated(KeyExchange.Result result);

        void failed(Throwable cause);
    }

    private final KeyExchange exchange;
    private final Link link;
    private final KeyExchangeQueue queue;
    private final Runnable turn = this::advance;
    private final Outcome outcome;
    private final CoalescingTask answered;
    private final ByteArrayOutputStream incoming = new ByteArrayOutputStream();
    private @Nullable ByteBuffer outgoing;
    private boolean isOwnTurn;
    private int turns;
    private int receivedBytes;

    // From the worker.
    private volatile byte @Nullable [] answer;
    private volatile @Nullable Throwable failure;

    private volatile boolean closed;

    public Authenticator(KeyExchange exchange, Link link, EventLoop loop, KeyExchangeQueue queue, Outcome outcome) {
        this.exchange = exchange;
        this.link = link;
        this.queue = queue;
        this.outcome = outcome;
        answered = new CoalescingTask(loop, this::onAnswered);
    }

    /** Loads the JDK's cryptography, which reads files on first use and stays broken if it cannot. */
    public static void prepare() {
        try {
            var _ = Cipher.getInstance("AES/GCM/NoPadding");
            var _ = KeyAgreement.getInstance("X25519");
        } catch (GeneralSecurityException _) {
            // A handshake that needs them will say so.
        }
    }

    /** For the client, which speaks first. */
    public void start() {
        takeTurn();
    }

    public void onFrame(int tag, ByteBuffer body) {
        receivedBytes += Wire.footprint(body.remaining());
        Protocol.check(!isOwnTurn && turns < MOST_TURNS, "a key exchange out of turn");
        Protocol.check(receivedBytes <= exchange.mostBytesFromPeer(), "a key exchange that is too long");
        incoming.write(body.array(), body.arrayOffset() + body.position(), body.remaining());
        if (tag != CONTINUED) {
            takeTurn();
        }
    }

    private void takeTurn() {
        isOwnTurn = true;
        turns++;
        queue.add(turn);
    }

    /** On a worker. The loop leaves {@link #incoming} alone during this end's turn. */
    private void advance() {
        try {
            byte[] received = incoming.toByteArray();
            incoming.reset();
            answer = exchange.advance(received);
        } catch (FarwireException | RuntimeException | Error thrown) {
            failure = thrown;
        }
        answered.raise();
    }

    private void onAnswered() {
        Throwable thrown = failure;
        if (thrown != null) {
            fail(thrown);
        } else {
            onSpace();
        }
    }

    /** Sends as much of this end's message as the link takes. */
    public void onSpace() {
        try {
            byte[] message = answer;
            if (message != null) {
                outgoing = ByteBuffer.wrap(message);
                answer = null;
            }
            if (!closed && outgoing != null && send(outgoing)) {
                outgoing = null;
                endTurn();
            }
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    private boolean send(ByteBuffer rest) {
        while (rest.hasRemaining()) {
            byte[] piece = new byte[Math.min(rest.remaining(), Link.MIN_FRAME_BYTES)];
            rest.get(rest.position(), piece);
            if (!link.send(piece.length < rest.remaining() ? CONTINUED : Frames.KEY_EXCHANGE, piece)) {
                return false;
            }
            rest.position(rest.position() + piece.length);
        }
        return true;
    }

    private void endTurn() {
        KeyExchange.Result result = exchange.result();
        isOwnTurn = result != null;
        if (result != null) {
            outcome.authenticated(result);
        }
    }

    private void fail(Throwable cause) {
        if (!closed) {
            close();
            outcome.failed(cause);
        }
    }

    /** It allocates nothing. */
    public void close() {
        closed = true;
        queue.remove(turn);
    }
}
