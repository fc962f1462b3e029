package io.farwire.faults;

import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A virtual thread whose calls all succeed without parking must still let others have its carrier. */
@EnabledOnOs(OS.LINUX)
class OneCarrierTest {
    @ParameterizedTest
    @ValueSource(strings = {"send", "request", "receive"})
    void aVirtualThreadThatKeepsCallingLetsAnotherRun(String call) {
        List<String> flags =
                List.of("-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1");
        try (Child child = Child.start(Child.javaCommand(flags, Program.class, call))) {
            assertThat(child.awaitSuccess().stdout().strip()).isEqualTo("the other ran, over shm");
        }
    }

    static final class Program {
        private static final int WARM_UP_CALLS = 20_000;

        /** Far more than go between two yields. */
        private static final int MOST_CALLS = 1_000;

        private Program() {}

        static void main(String[] arguments) throws Exception {
            try (Node serverNode = Node.open();
                    Node clientNode = Node.open();
                    Listener listener = serverNode.listen("127.0.0.1:0", _ -> new Echo());
                    Connection client = clientNode.connect(listener.address())) {
                FutureTask<Boolean> caller = new FutureTask<>(() -> {
                    AtomicBoolean otherRan = new AtomicBoolean();
                    for (int calls = 0; calls < WARM_UP_CALLS + MOST_CALLS && !otherRan.get(); calls++) {
                        if (calls == WARM_UP_CALLS) {
                            fetchMessages(client, MOST_CALLS);
                            Thread.startVirtualThread(() -> otherRan.set(true));
                        }
                        call(client, calls < WARM_UP_CALLS && arguments[0].equals("receive") ? "send" : arguments[0]);
                    }
                    return otherRan.get();
                });
                Thread.startVirtualThread(caller);
                IO.println((caller.get() ? "the other ran" : "starved") + ", over " + client.transport());
            }
        }

        private static final class Echo implements Handler {
            @Override
            public void onMessage(Connection peer, Message message) {
                if (message.length() == 1) {
                    var _ = peer.trySend(message);
                }
            }

            @Override
            public void onRequest(Connection peer, Message request) {
                peer.reply(request.requestId(), request.segment());
            }
        }

        /** So that no {@code receive} has to wait. */
        private static void fetchMessages(Connection client, int count) throws Exception {
            long before = client.stats().get(Metric.MESSAGES_RECEIVED);
            for (int i = 0; i < count; i++) {
                client.send(new byte[1]);
            }
            Await.until("the echoes", () -> client.stats().get(Metric.MESSAGES_RECEIVED) == before + count);
        }

        private static void call(Connection client, String call) throws Exception {
            switch (call) {
                case "send" -> client.send(new byte[8]);
                case "request" -> client.request(new byte[8], DEADLINE).close();
                default -> client.receive().close();
            }
        }
    }
}
