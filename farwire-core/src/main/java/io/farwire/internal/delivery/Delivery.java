package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.PathStats;
import io.farwire.Transport;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.RemoteAccess.Registration;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** A connection's paths, as the one link that the layers above see. It only passes each call to the part that does it. */
public final class Delivery implements Link, RemoteMemory {
    /** The connection above. */
    public interface Owner extends Link.Receiver {
        /** {@link Link#cursor()} or {@link Link#maxFrameBytes()} has changed. It may be called from inside any call to the link. */
        void onPathChange();

        /** A path has failed, or with null has been added. It is only for the record. */
        void onPathEvent(PathStats path, @Nullable FarwireException failure);

        /** The peer has been heard, though it sent the connection no frame. */
        void onHeard();

        /** Ends the connection, for what escaped Farwire's own code. It must work with no heap left. */
        void crash(Throwable thrown);
    }

    private final SequencedSender sender;
    private final LivePaths live = new LivePaths();
    private final PathSet paths;
    private final Striper striper;
    private final Exposures exposures;

    /**
     * @param links what the handshake has left, by the ids of their paths. They are taken over by {@link #deliverTo}
     * @param finder null where no path can be replaced
     */
    public Delivery(
            DeliverySettings settings,
            LinkContext context,
            MemoryPool pool,
            SortedMap<Integer, Link> links,
            @Nullable PathFinder finder,
            Owner owner) {
        sender = new SequencedSender(pool, settings.allowsTcp() ? Transport.TCP : Transport.RDMA, owner::onPathChange);
        paths = new PathSet(settings, context, pool, sender, live, finder, owner);
        striper = paths.striper;
        exposures = paths.exposures;
        links.reversed().forEach(paths::addFirst);
    }

    /** For each of the connection's heartbeats. */
    @Override
    public boolean onBeat() {
        paths.onBeat();
        return true;
    }

    /** Ends a path as if its card had failed. Returns false if there is none that could be replaced. */
    public boolean endCardPath() {
        return paths.endCardPath();
    }

    /** Any thread. */
    public List<PathStats> paths() {
        return paths.stats();
    }

    /** The transport that carries the sequenced frames, or last did. Any thread. */
    @Override
    public Transport transport() {
        return sender.transport();
    }

    /** Called once. The receiver gets the sequenced frames, from the next one on, and the owner all else. */
    @Override
    public void deliverTo(Receiver receiver) {
        paths.open(receiver);
    }

    @Override
    public int maxFrameBytes() {
        return sender.maxFrameBytes();
    }

    @Override
    public FrameCursor cursor() {
        return sender.cursor();
    }

    @Override
    public long claim(int length) {
        return sender.claim(length, false);
    }

    @Override
    public int maxImmediateBytes() {
        return sender.maxImmediateBytes();
    }

    @Override
    public long claimImmediate(int length) {
        return sender.claim(length, true);
    }

    @Override
    public MemorySegment claimed() {
        return sender.claimed();
    }

    @Override
    public void commit(int tag, int length) {
        sender.commit(tag, length);
    }

    @Override
    public void flush() {
        sender.flush();
        paths.watch();
    }

    /** Sends a frame that is not sequenced, on every path that has space. */
    @Override
    public boolean send(int tag, byte[] body) {
        live.sendOnEach(tag, body);
        return true;
    }

    @Override
    public void drainReceived() {
        live.drainReceived();
    }

    @Override
    public Map<String, Long> portCounters() {
        return live.portCounters();
    }

    @Override
    public void close() {
        paths.close();
    }

    @Override
    public void whenReleased(Runnable then) {
        live.whenReleased(then);
    }

    @Override
    public boolean canOffer(Memory memory, long length) {
        return exposures.canOffer(memory, length);
    }

    @Override
    public boolean hasCard() {
        return live.hasCard();
    }

    @Override
    public Registration register(long range, GatherList parts, boolean cardWrites) {
        return striper.register(range, parts, cardWrites);
    }

    @Override
    public boolean start(RangeTransfer transfer) {
        return striper.start(transfer);
    }

    @Override
    public void giveUp(RangeTransfer transfer) {
        striper.seal(transfer);
    }

    @Override
    public void expose(Exposure exposure) {
        exposures.expose(exposure);
    }

    @Override
    public void withdraw(Exposure exposure) {
        exposures.withdraw(exposure);
    }
}
