package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Two clients, whose queue pairs at the server share its receives. */
@RdmaTest
class SharedReceiveQueueTest {
    private static final int BUFFER_BYTES = 64;

    @AutoClose
    private final Link first = Link.listening(Lab.device());

    @AutoClose
    private final Link second = Link.listening(Lab.device());

    private final End server = first.server;
    private final SharedReceiveQueue shared = server.domain.createSharedReceiveQueue(4, 1);

    private QueuePair connect(Link link) throws InterruptedException {
        QueuePair pair = server.domain.createQueuePair(1, server.queue, server.queue, shared, End.CAPACITY);
        link.request(Link.NO_DATA);
        link.serverId.accept(pair, new CmParameters(1, 1, 6, 0), Link.NO_DATA);
        Link.expect(link.clientEvents, CmEvent.Type.ESTABLISHED);
        Link.expect(link.serverEvents, CmEvent.Type.ESTABLISHED);
        return pair;
    }

    private void postTwoReceives() {
        for (int index = 0; index < 2; index++) {
            server.receives.receive(
                    index,
                    index,
                    server.region.address() + (long) index * BUFFER_BYTES,
                    BUFFER_BYTES,
                    server.region.localKey());
        }
        shared.post(server.receives, 0, 2);
    }

    @Test
    void eachMessageTakesTheNextBufferAndNamesItsQueuePair() throws InterruptedException {
        postTwoReceives();
        List<Link> links = List.of(second, first);
        List<QueuePair> pairs = List.of(connect(second), connect(first));

        for (int index = 0; index < 2; index++) {
            links.get(index).client.sendText("from " + index);

            Completions done = server.next();
            assertThat(done.id(0)).isEqualTo(index);
            assertThat(done.queuePairNumber(0)).isEqualTo(pairs.get(index).number());
            assertThat(server.text(index * BUFFER_BYTES, done.length(0))).isEqualTo("from " + index);
        }
        assertThat(shared.depth()).isGreaterThanOrEqualTo(4);

        shared.close();
        assertThat(pairs).allMatch(QueuePair::isClosed);
    }

    /** This is why the core gives each queue pair a receive queue of its own. */
    @Test
    @OnlyOn(Driver.RXE)
    void aPeerThatTakesMoreThanItsShareBreaksAnothersConnection() throws InterruptedException {
        postTwoReceives();
        connect(first);
        connect(second);

        first.client.sendText("its own");
        first.client.sendText("one more");

        second.client.sends.send(0, 0, SendList.SIGNALLED);
        second.client.buffer(0, 8);
        assertThat(second.client.run()).isEqualTo(CompletionStatus.RNR_RETRY_EXC_ERR);
    }
}
