package io.farwire.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@RdmaTest
@ExtendWith(PortsApartFromTcp.class)
class TransferTest {
    private static Lab.Device device;

    private Link link;
    private End client;
    private End server;

    @BeforeAll
    static void findDevice() {
        device = Lab.device();
    }

    @BeforeEach
    void connect() throws InterruptedException {
        link = Link.connected(device);
        client = link.client;
        server = link.server;
    }

    @AfterEach
    void close() {
        link.close();
    }

    @Test
    void aGatheredSendIsScatteredAtTheReceiver() throws InterruptedException {
        client.region.segment().setString(0, "abcdefgh");
        server.receives.receive(0, 7, server.region.address(), 3, server.region.localKey());
        server.receives.addBuffer(0, server.region.address() + 100, 50, server.region.localKey());
        server.pair.post(server.receives, 0, 1);

        client.sends.send(0, 42, SendList.SIGNALLED);
        client.buffer(4, 4);
        client.sends.addBuffer(0, client.region.address(), 4, client.region.localKey());

        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(client.done.id(0)).isEqualTo(42);
        assertThat(client.done.isReceive(0)).isFalse();
        Completions received = server.next();
        assertThat(received.id(0)).isEqualTo(7);
        assertThat(received.isReceive(0)).isTrue();
        assertThat(received.hasImmediate(0)).isFalse();
        assertThat(received.length(0)).isEqualTo(8);
        assertThat(received.queuePairNumber(0)).isEqualTo(server.pair.number());
        assertThat(server.text(0, 3) + server.text(100, 5)).isEqualTo("efghabcd");
    }

    @Test
    void partsOfAListArriveInOrderAndOnlySignalledRequestsComplete() throws InterruptedException {
        MemorySegment letters = MemorySegment.ofArray("abcdefgh".getBytes(US_ASCII));
        for (int i = 0; i < 8; i++) {
            server.receives.receive(i, i, server.region.address() + 2L * i, 2, server.region.localKey());
            client.sends.send(i, i, 0);
            client.sends.inline(i, letters, i, 1);
            client.sends.addInline(i, letters, 0, 1);
        }
        client.sends.flags(5, SendList.SIGNALLED);
        client.sends.id(5, 55);
        server.pair.post(server.receives, 0, 8);

        client.pair.post(client.sends, 2, 2);
        client.pair.post(client.sends, 0, 6);

        assertThat(client.next().id(0)).isEqualTo(55);
        for (int i = 0; i < 8; i++) {
            assertThat(server.next().id(0)).isEqualTo(i);
        }
        assertThat(server.text(0, 16)).isEqualTo("cadaaabacadaeafa");
        assertThat(client.queue.poll(client.done)).isZero();
    }

    @Test
    void anEmptyMessageArrives() throws InterruptedException {
        server.postReceive(1, 0, 8);
        client.sends.send(0, 1, SendList.SIGNALLED);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(server.next().succeeded(0)).isTrue();
        assertThat(server.done.length(0)).isZero();
    }

    @Test
    void whatIsWrittenCanBeReadBack() throws InterruptedException {
        client.region.segment().setString(0, "one-sided");
        client.sends.write(
                0, 1, server.region.address() + 500, server.region.remoteKey(), SendList.SIGNALLED | SendList.FENCE);
        client.buffer(0, 9);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);

        client.sends.read(0, 2, server.region.address() + 500, server.region.remoteKey(), SendList.SIGNALLED);
        client.buffer(100, 9);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);

        assertThat(server.text(500, 9)).isEqualTo("one-sided");
        assertThat(client.text(100, 9)).isEqualTo("one-sided");
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void immediateDataRidesOnSendsAndWrites() throws InterruptedException {
        server.postReceive(1, 0, 8);
        server.postReceive(2, 0, 8);
        client.sends.sendWithImmediate(0, 1, 0x01020304, SendList.SIGNALLED);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);
        client.region.segment().setString(0, "data");
        client.sends.writeWithImmediate(
                0, 2, server.region.address() + 64, server.region.remoteKey(), -2, SendList.SIGNALLED);
        client.buffer(0, 4);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);

        assertThat(server.next().hasImmediate(0)).isTrue();
        assertThat(server.done.immediate(0)).isEqualTo(0x01020304);
        assertThat(server.next().immediate(0)).isEqualTo(-2);
        assertThat(server.text(64, 4)).isEqualTo("data");
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void atomicsReturnTheOldValue() throws InterruptedException {
        MemoryRegion counter = server.domain.allocate(8, Set.of(Access.LOCAL_WRITE, Access.REMOTE_ATOMIC));
        counter.segment().set(JAVA_LONG, 0, 40);

        client.sends.fetchAndAdd(0, 1, counter.address(), counter.remoteKey(), 2, SendList.SIGNALLED);
        client.buffer(0, 8);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);
        client.sends.compareAndSwap(0, 2, counter.address(), counter.remoteKey(), 42, 99, SendList.SIGNALLED);
        client.buffer(8, 8);
        assertThat(client.run()).isEqualTo(CompletionStatus.SUCCESS);

        assertThat(client.region.segment().asSlice(0, 16).toArray(JAVA_LONG)).containsExactly(40, 42);
        assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(99);
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void aWindowCanBeReboundAndItsOldKeyIsDead() throws InterruptedException {
        MemoryRegion secret = server.domain.allocate(4096, Set.of(Access.LOCAL_WRITE, Access.MW_BIND));
        secret.segment().setString(64, "granted");
        MemoryWindow window = server.domain.allocateWindow();
        int first = bind(window, secret);
        assertThat(read(secret.address() + 64, first)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(client.text(0, 7)).isEqualTo("granted");

        server.sends.invalidate(0, 2, first, SendList.SIGNALLED);
        assertThat(server.run()).isEqualTo(CompletionStatus.SUCCESS);
        int second = bind(window, secret);

        assertThat(read(secret.address() + 64, second)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(read(secret.address() + 64, first)).isEqualTo(CompletionStatus.REM_ACCESS_ERR);
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void aBoundWindowDoesNotKeepFreedMemoryReachable() throws InterruptedException {
        MemoryRegion region;
        int key;
        try (Arena arena = Arena.ofShared()) {
            region = server.domain.register(arena.allocate(4096), Set.of(Access.LOCAL_WRITE, Access.MW_BIND));
            key = bind(server.domain.allocateWindow(), region);
        }
        assertThatIllegalStateException()
                .isThrownBy(() -> server.pair.post(server.sends, 0, 1))
                .withMessageContaining("closed");
        assertThat(read(region.address() + 64, key)).isEqualTo(CompletionStatus.REM_ACCESS_ERR);
    }

    @Test
    void closingAnArenaKillsItsKeys() throws InterruptedException {
        MemoryRegion region;
        try (Arena arena = Arena.ofShared()) {
            region = server.domain.register(arena.allocate(4096).asSlice(100, 8), End.READ_WRITE);
            assertThat(read(region.address(), region.remoteKey())).isEqualTo(CompletionStatus.SUCCESS);
        }
        assertThat(region.isClosed()).isTrue();
        assertThat(read(region.address(), region.remoteKey())).isNotEqualTo(CompletionStatus.SUCCESS);
    }

    @Test
    void theErrorStateFlushesPostedReceives() throws InterruptedException {
        server.postReceive(9, 0, 8);
        server.pair.moveToError();
        assertThat(server.next().status(0)).isEqualTo(CompletionStatus.WR_FLUSH_ERR);
        assertThat(server.done.id(0)).isEqualTo(9);
    }

    @Test
    void aFullQueueSaysHowManyRequestsItTookAndTheListStaysUsable() {
        ReceiveList many = new ReceiveList(256, 1);
        for (int i = 0; i < many.capacity(); i++) {
            many.receive(i, i, server.region.address(), 8, server.region.localKey());
        }
        assertThatExceptionOfType(PostException.class)
                .isThrownBy(() -> server.pair.post(many, 3, 250))
                .withMessageContaining("ibv_post_recv")
                .withMessageContaining("ENOMEM")
                .satisfies(e -> assertThat(e.posted()).isBetween(End.CAPACITY.receiveDepth(), 249));
        client.pair.post(many, 0, 2);
    }

    @Test
    void aResizedQueueKeepsWorkingOrSaysThatItCannot() throws InterruptedException {
        boolean resized = server.queue.resize(1000);
        assertThat(resized).isEqualTo(device.driver() != Driver.SIW);
        assertThat(server.queue.capacity() >= 1000).isEqualTo(resized);
        link.assertCarriesAMessage();
    }

    @Test
    @OnlyOn(Driver.RXE)
    void anOverrunIsReportedOnlyToTheDeviceThatOwnsTheQueue() throws InterruptedException {
        CompletionQueue tiny = server.device.createCompletionQueue(1);
        QueuePair pair = server.domain.createQueuePair(1, tiny, tiny, End.CAPACITY);
        pair.post(server.receives, 0, 8);
        pair.moveToError();

        assertThat(server.device.awaitEvent(Await.DEADLINE))
                .isEqualTo(new Copies.OfEvent(AsyncEvent.Type.CQ_ERR, null, tiny, 0));
        assertThat(client.device.pollEvent()).isNull();
    }

    private int bind(MemoryWindow window, MemoryRegion region) throws InterruptedException {
        int key = server.sends.bindWindow(0, 1, window, region, 64, 8, Set.of(Access.REMOTE_READ), SendList.SIGNALLED);
        assertThat(server.run()).isEqualTo(CompletionStatus.SUCCESS);
        return key;
    }

    private CompletionStatus read(long address, int key) throws InterruptedException {
        client.sends.read(0, 1, address, key, SendList.SIGNALLED);
        client.buffer(0, 8);
        return client.run();
    }
}
