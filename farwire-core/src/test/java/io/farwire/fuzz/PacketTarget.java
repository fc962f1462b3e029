package io.farwire.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.FarwireException;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.rdma.RdmaTransport;
import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A real RDMA link on the simulated card, whose peer is a bare queue pair that sends the input as its packets. */
public final class PacketTarget implements Link.Receiver {
    private static final int BUFFER_BYTES = 1024;
    private static final int MAX_PACKETS = 24;
    private static final int RECEIVES = 64;

    private final FuzzedDataProvider input;
    private final FuzzFixture stage;
    private final List<FarwireException> causes = new ArrayList<>();
    private Link link;

    private PacketTarget(FuzzedDataProvider input, FuzzFixture stage) {
        this.input = input;
        this.stage = stage;
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider input) throws FarwireException {
        try (var stage = new FuzzFixture()) {
            new PacketTarget(input, stage).play();
            stage.checkNothingIsLeft();
        }
    }

    private void play() throws FarwireException {
        // The peer may send with no credit, and leaves its own resources open.
        stage.sim.tolerateMisuse();
        SimHost host = stage.sim.addHost(Profile.CONNECTX);
        try (RdmaProvider rdma = new RdmaTransport(stage.node(FuzzFixture.CONFIG), host)) {
            Bootstrap.ServerEndpoint endpoint = rdma.bind(new InetSocketAddress(host.address(), 0));
            endpoint.open(stage.loop, this::admit, causes::add);
            callAndSend(endpoint.address());
            if (link != null) {
                link.close();
            }
            endpoint.close();
            stage.loop.close();
        }
        stage.sim.runFor(Duration.ofMillis(10));
        FuzzFixture.check(causes.size() <= 1, "The link broke twice.");
        causes.forEach(FuzzFixture::checkCause);
        FuzzFixture.check(host.lockedBytes() == 0, "Memory stayed locked.");
    }

    private void admit(Bootstrap.IncomingConnection arrival) {
        try {
            link = arrival.admit(stage.link(), this);
        } catch (FarwireException refused) {
            causes.add(refused);
        }
    }

    private void callAndSend(InetSocketAddress address) {
        CmChannel channel = stage.sim.addHost(Profile.CONNECTX).openChannel();
        CmId id = channel.newId();
        id.resolveAddress(null, address, 1000);
        stage.settle();
        id.resolveRoute(1000);
        stage.settle();
        ProtectionDomain domain = id.card().newDomain();
        MemorySegment memory = stage.memory(2 * BUFFER_BYTES);
        int key = domain.register(memory, AccessFlags.LOCAL_WRITE).localKey();
        QueuePair pair = id.newQueuePair(
                domain, id.card().newCompletionQueue(2 * RECEIVES), new QueuePair.Shape(MAX_PACKETS, RECEIVES, 1, 0));
        for (int i = 0; i < RECEIVES; i++) {
            pair.receive(i, memory.address() + BUFFER_BYTES, BUFFER_BYTES, key);
            pair.postReceives();
        }
        id.connect(hello(), 1, 1, 0);
        stage.settle();
        while (channel.poll() != null) {
            // Taking the last event readies the queue pair.
        }
        for (int sequence = 0; sequence < MAX_PACKETS && input.remainingBytes() > 0 && causes.isEmpty(); sequence++) {
            int bytes = forgePacket(memory, sequence);
            pair.send(sequence, 0);
            if (bytes > 0) {
                pair.gather(memory.address(), bytes, key);
            }
            pair.post();
            stage.settle();
        }
    }

    private byte[] hello() {
        byte[] hello = stage.link().hello().encodeFrame();
        while (isOdd()) {
            hello[input.consumeInt(0, hello.length - 1)] = input.consumeByte();
        }
        return hello;
    }

    /** Each field is right unless the input says otherwise. Returns the packet's length. */
    private int forgePacket(MemorySegment packet, int sequence) {
        int kind = isOdd() ? input.consumeInt(0, 6) | input.consumeInt(0, 15) << 4 : 1;
        int returns = isOdd() ? input.consumeInt(0, 3) << (8 * input.consumeInt(0, 2)) : 0;
        packet.set(Wire.INT, 0, kind << 24 | returns);
        packet.set(Wire.INT, Integer.BYTES, isOdd() ? input.consumeInt() : sequence);
        int end = Long.BYTES;
        for (int frames = input.consumeInt(0, 3); frames > 0; frames--) {
            int length = input.consumeInt(0, 255);
            packet.set(
                    Wire.LONG,
                    end,
                    Wire.header(isOdd() ? input.consumeInt() : Frames.WHOLE, isOdd() ? input.consumeInt() : length));
            end += Wire.footprint(length);
        }
        return isOdd() ? input.consumeInt(0, BUFFER_BYTES + Long.BYTES) : end;
    }

    private boolean isOdd() {
        return input.consumeInt(0, 15) == 15;
    }

    /** The answer spends credit, so that the peer has some to return. */
    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        FuzzFixture.check(length <= BUFFER_BYTES && causes.isEmpty(), "A frame was too long, or came after the end.");
        memory.asSlice(offset, length);
        if (tag != Hello.TAG) {
            Fuzz.reach("frame");
            link.send(Frames.PING, new byte[0]);
        }
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        causes.add(cause);
    }
}
