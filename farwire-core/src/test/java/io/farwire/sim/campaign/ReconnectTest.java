package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Priority;
import io.farwire.Settings;
import io.farwire.sim.LogWatch;
import io.farwire.sim.Profile;
import io.farwire.sim.SimMachine;
import io.farwire.sim.Simulation;
import io.farwire.testkit.LongTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A client makes requests of servers that crash, restart and shut down at random. Each seed is one such history. */
class ReconnectTest {
    private static final int PORT = 7471;
    private static final int REQUESTS = 60;
    private static final Duration AMPLE = Duration.ofMinutes(10);

    @Test
    void noRequestRunsTwiceUnlessItIsMarked() throws Exception {
        assertThat(play(300)).contains("answered", "repeated", "outcome unknown", "never sent", "crash", "shutdown");
    }

    @Test
    @LongTest
    void norInFiftyThousandHistories() throws Exception {
        assertThat(play(50_000)).contains("repeated");
    }

    private static Set<String> play(int seeds) throws FarwireException {
        Set<String> reached = new HashSet<>();
        for (int seed = 0; seed < seeds; seed++) {
            try (var _ = new LogWatch(_ -> {})) {
                new History(seed, reached).play();
            } catch (AssertionError failure) {
                throw new AssertionError("Seed " + seed + " failed: " + failure.getMessage(), failure);
            }
        }
        return reached;
    }

    private static final class History {
        private final Simulation sim;
        private final Choices draw;
        private final Sockets sockets;
        private final Set<String> reached;
        private final List<Server> servers = new ArrayList<>();
        private final List<CompletableFuture<?>> leaving = new ArrayList<>();
        private final int[] runs = new int[REQUESTS];
        private final List<Runnable> checks = new ArrayList<>();
        private int ended;

        History(int seed, Set<String> reached) {
            this.reached = reached;
            sim = new Simulation(seed);
            sim.expectRefusals();
            draw = new Choices(sim.random());
            sockets = new Sockets(sim, draw);
        }

        void play() throws FarwireException {
            String scheme = draw.oneOf(List.of("tcp://", ""));
            for (int count = draw.between(1, 3); count > 0; count--) {
                servers.add(new Server(scheme));
            }
            PlainNode caller = new PlainNode(sim, sockets, sim.addMachine(Profile.CONNECTX, 1), Settings.builder());
            Client client = caller.loop.client(
                    servers.stream().map(server -> server.address).toArray(String[]::new));
            int span = draw.spread(1_000_000, 2_000_000_000);
            for (int number = 0; number < REQUESTS; number++) {
                int own = number;
                sim.after(draw.below(span), () -> request(client, own));
            }
            servers.forEach(server -> server.runFor(draw.between(1, 4), span));

            sim.runUntil(
                    () -> ended == REQUESTS && servers.stream().allMatch(server -> server.isStable),
                    AMPLE.multipliedBy(2));
            assertThat(ended).as("the requests that have ended").isEqualTo(REQUESTS);
            leaving.add(caller.node.startShutdown(Duration.ofMinutes(1)));
            servers.forEach(server -> leaving.add(server.process.node.startShutdown(Duration.ofMinutes(1))));
            assertThat(sim.runUntil(() -> leaving.stream().allMatch(CompletableFuture::isDone), AMPLE))
                    .as("whether every node has closed")
                    .isTrue();
            checks.forEach(Runnable::run);
            assertThat(caller.node.pool().budget().total())
                    .as("the client's memory")
                    .isZero();
        }

        private void request(Client client, int number) {
            boolean isMarked = draw.oneIn(2);
            boolean isHasty = draw.oneIn(4);
            Client view = draw.oneIn(2) ? client : client.lane("other", Priority.HIGH);
            byte[] body = new byte[draw.spread(1, 20_000)];
            body[0] = (byte) number;
            CompletableFuture<Message> future = (isMarked ? view.idempotent() : view)
                    .requestAsync(body, isHasty ? Duration.ofNanos(draw.spread(1_000, 200_000_000)) : AMPLE);
            var _ = future.whenComplete((reply, thrown) -> {
                ended++;
                int answer = reply == null ? -1 : reply.getByte(0);
                if (reply != null) {
                    reply.close();
                }
                checks.add(() -> check(number, isMarked, isHasty, answer, (FarwireException) thrown));
            });
        }

        /** Once no server is left that could still run it. */
        private void check(int number, boolean isMarked, boolean isHasty, int answer, FarwireException failure) {
            String name = "request " + number + ", which ended with " + failure;
            assertThat(runs[number]).as(name).isLessThanOrEqualTo(isMarked ? Integer.MAX_VALUE : 1);
            reached.add(runs[number] > 1 ? "repeated" : "");
            if (failure == null) {
                reached.add("answered");
                assertThat(answer).as(name).isEqualTo(number);
                assertThat(runs[number]).as(name).isPositive();
            } else if (isHasty && failure.code() == Code.TIMED_OUT) {
                reached.add(failure.isSafeToRetry() ? "never sent" : "");
                assertThat(failure.isSafeToRetry() ? runs[number] : 0).as(name).isZero();
            } else if (!isHasty || !isMarked) {
                reached.add("outcome unknown");
                assertThat(isMarked).as(name).isFalse();
                assertThat(failure.isSafeToRetry()).as(name).isFalse();
                assertThat(failure).as(name).hasMessageContaining("outcome is unknown");
            } else {
                throw new AssertionError(name);
            }
        }

        /** One address, and the process that is there now. */
        private final class Server {
            final SimMachine machine = sim.addMachine(Profile.CONNECTX, 1);
            final String address;
            PlainNode process;
            boolean isStable;

            Server(String scheme) {
                address = scheme + machine.cards().getFirst().address().getHostAddress() + ":" + PORT;
            }

            /** Starts after a while, and then stops and starts again so many times. */
            void runFor(int restarts, int span) {
                sim.after(draw.below(span / 4), () -> {
                    start();
                    isStable = restarts == 0;
                    if (!isStable) {
                        sim.after(draw.below(span / 2), () -> stop(() -> runFor(restarts - 1, span)));
                    }
                });
            }

            private void start() {
                process = new PlainNode(
                        sim,
                        sockets,
                        machine,
                        Settings.builder().set("max-requests", String.valueOf(draw.spread(1, 64))));
                try {
                    process.loop.listen(address, _ -> Handler.forRequests(this::serve));
                } catch (FarwireException failure) {
                    throw new AssertionError(failure);
                }
            }

            private void serve(Connection peer, Message request) {
                byte[] number = {request.getByte(0)};
                long id = request.requestId();
                runs[number[0]]++;
                sim.after(draw.spread(0, 50_000_000), () -> peer.reply(id, number));
            }

            private void stop(Runnable then) {
                boolean crashes = draw.oneIn(2);
                reached.add(crashes ? "crash" : "shutdown");
                if (crashes) {
                    process.node.connections().forEach(Connection::abort);
                }
                CompletableFuture<Boolean> gone =
                        process.node.startShutdown(crashes ? Duration.ZERO : Duration.ofMinutes(1));
                var _ = gone.thenRun(then);
            }
        }
    }
}
