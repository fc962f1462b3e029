package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.WireText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's failed paths, until both ends have closed them. Only then can nothing that a path carried still land,
 * and be sent again. This is fencing as clusters mean it, and has nothing to do with the flag of a work request.
 */
final class Fences {
    interface Listener {
        /** The peer has closed a path that is not being fenced here. It may be in use, on its way up, or long gone. */
        void onClosedByPeer(int id, String cause);

        /** A path that was being closed no longer reaches any memory, so {@link Fences#advance()} can go on. */
        void onReleased();

        /** This end has closed the path. */
        void onClosed(Path path);

        /** Once for each path, as soon as its failure is known not to be the peer's death. */
        void onFailed(Path path, FarwireException cause);

        /** What the path had not delivered waits for another. */
        void onFenced(Path path);

        /** What a path had not delivered cannot be sent again. */
        void onFramesLost(FarwireException cause);

        /** Whether a socket has been reset, and the peer has not been reached again since. */
        boolean doubtsPeer();

        boolean isOver();
    }

    private static final class Fence {
        final Path path;
        final FarwireException cause;
        boolean aborted;
        boolean released;
        /** Whether the peer has been told that it is closed. */
        boolean closedHere;

        boolean reported;

        /** How much of this end's sequence the peer had taken when it closed the path. */
        long takenByPeer = UNKNOWN;

        Fence(Path path, FarwireException cause) {
            this.path = path;
            this.cause = cause;
        }

        boolean isClosedByPeer() {
            return takenByPeer != UNKNOWN;
        }
    }

    private static final long UNKNOWN = -1;
    private static final int WORDS = 3;

    private final List<Fence> fences = new ArrayList<>(0);
    private final List<Path> live;
    private final SequencedSender sender;
    private final SequencedReceiver receiver;
    private final Striper striper;
    private final Listener listener;

    Fences(List<Path> live, SequencedSender sender, SequencedReceiver receiver, Striper striper, Listener listener) {
        this.live = live;
        this.sender = sender;
        this.receiver = receiver;
        this.striper = striper;
        this.listener = listener;
    }

    int size() {
        return fences.size();
    }

    /** The path is closed by the next {@link #advance()}. */
    void begin(Path path, FarwireException cause) {
        fences.add(new Fence(path, cause));
        if (sender.isActive(path)) {
            sender.stop();
        }
    }

    /** The paths that carried the news may have failed since. */
    void repeatOn(Path added) {
        fences.stream().filter(fence -> fence.closedHere).forEach(fence -> added.send(Frames.FENCE, encode(fence)));
    }

    void onFrame(Path cameOn, Fields frame) {
        int id = (int) frame.next(0, Integer.MAX_VALUE, "a path");
        long taken = frame.next(0, Long.MAX_VALUE, "a count of frames");
        boolean isAnswer = frame.next() != 0;
        Protocol.check(id != cameOn.id, "a fence of a path that it still uses");
        if (find(id) == null) {
            listener.onClosedByPeer(id, frame.text());
        }
        Fence fence = find(id);
        if (fence != null && !fence.isClosedByPeer()) {
            fence.takenByPeer = taken;
        }
        // One that is still open here is answered when it is closed.
        if (!isAnswer && (fence == null || fence.closedHere)) {
            cameOn.send(Frames.FENCE, encode(id, true, ""));
        }
    }

    private @Nullable Fence find(int id) {
        return fences.stream().filter(fence -> fence.path.id == id).findFirst().orElse(null);
    }

    /** Outside any link's callback, since it closes links. */
    void advance() {
        for (Fence fence : List.copyOf(fences)) {
            if (!listener.isOver() && !fence.aborted) {
                abort(fence);
            }
            if (!listener.isOver() && fence.released && !fence.closedHere) {
                announce(fence);
            }
            if (!listener.isOver() && fence.closedHere && fence.isClosedByPeer()) {
                replay(fence);
            }
        }
    }

    private void abort(Fence fence) {
        Path path = fence.path;
        if (sender.isActive(path)) {
            if (!path.canReplay()) {
                listener.onFramesLost(fence.cause);
                return;
            }
            sender.saveForReplay();
        }
        path.link.abort();
        path.free();
        fence.aborted = true;
        path.link.whenReleased(() -> {
            fence.released = true;
            listener.onReleased();
        });
    }

    private void announce(Fence fence) {
        fence.closedHere = true;
        byte[] body = encode(fence);
        for (Path other : live) {
            other.send(Frames.FENCE, body);
            other.ping();
            other.suspicion.forgetQuestion();
        }
        // After a hang-up, a failure is news only if the peer turns out to be there still.
        if (fence.cause.code() != Code.PEER_LOST && !listener.doubtsPeer()) {
            reportOnce(fence);
        }
        listener.onClosed(fence.path);
    }

    private void replay(Fence fence) {
        Path path = fence.path;
        Consumer<Backlog> writes = backlog -> striper.repeatWrites(path, fence.takenByPeer, backlog);
        if (sender.isActive(path)) {
            sender.replayFrom(fence.takenByPeer, writes);
        } else {
            sender.sendWrites(writes);
        }
        fences.remove(fence);
        reportOnce(fence);
        listener.onFenced(path);
    }

    private void reportOnce(Fence fence) {
        if (!fence.reported) {
            fence.reported = true;
            listener.onFailed(fence.path, fence.cause);
        }
    }

    private byte[] encode(Fence fence) {
        // A local error's message could hold something that the peer should not see.
        String cause = fence.cause.code() == Code.LOCAL_ERROR ? "A local error." : fence.cause.getMessage();
        return encode(fence.path.id, fence.isClosedByPeer(), cause);
    }

    private byte[] encode(int id, boolean isAnswer, String cause) {
        byte[] text = WireText.encode(cause);
        return ByteBuffer.allocate(WORDS * Long.BYTES + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(id)
                .putLong(receiver.position())
                .putLong(isAnswer ? 1 : 0)
                .put(text)
                .array();
    }

    /** Adds the links that it closes to {@code closed}. */
    void close(List<Link> closed) {
        while (!fences.isEmpty()) {
            closed.add(fences.getLast().path.link);
            fences.getLast().path.link.abort();
            fences.removeLast().path.free();
        }
    }
}
