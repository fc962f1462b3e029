package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.failureOf;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Access;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Region;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Each limit refuses without waiting, names its setting, and harms nothing else. */
abstract class Refusals extends Contract {
    @OnEachTransport
    void eachLimitOfAConnectionNamesItsSettingAndTheConnectionLives() throws Exception {
        configure("max-message=1 KiB", "max-grants=1");

        Pair pair = pair();
        Connection client = pair.client();

        Region region = clientNode.allocateRegion(KIB);

        await(client.grant(region, 0, KIB, Access.READ).ready());

        assertNames(assertFails(() -> client.send(payload(0, KIB + 1)), Code.TOO_LARGE), "max-message");
        assertNames(failureOf(client.grant(region, 0, KIB, Access.READ).ready()), Code.LIMIT, "max-grants");

        assertLives(pair);
    }

    @OnEachTransport
    void aListenerWithAllItsConnectionsSaysSo() throws Exception {
        configure("max-connections=1");
        String address =
                Service.listen(serverNode, testTransport.anyPort()).address().toString();
        Traffic seated = Service.visit(clientNode, testTransport, address);

        assertNames(assertFails(() -> clientNode.connect(address), Code.LIMIT), "max-connections");

        seated.assertFlows();
    }

    @OnEachTransport
    void aListenerWithAllItsHandshakesSaysSo() throws Exception {
        serverNode = node("max-handshakes=1");
        clientNode = node("connect-timeout=" + scaled(1, 8) + " s");
        Listener listener = listen(_ -> Handler.blocking());
        closing(new TamperingProxy(testTransport)).dial(listener).getWelcomed();

        FarwireException refusal =
                failureOf(clientNode.connectAsync(listener.address().toString(), Handler.blocking()));

        assertNames(refusal, Code.TIMED_OUT, "max-handshakes");
    }

    @OnEachTransport
    void clientsThatPushEachOtherOutAllGetInSoonAfter() throws Exception {
        serverNode = node("max-handshakes=4");
        String address = listen(_ -> Handler.blocking()).address().toString();

        List<CompletableFuture<Connection>> connects = Stream.generate(
                        () -> clientNode.connectAsync(address, Handler.blocking()))
                .limit(scaled(100, 16))
                .toList();

        connects.forEach(connect -> checked(await(connect)));
    }

    @OnEachTransport
    void aHandshakeThatStallsAfterItsHelloMakesWayAtOnce() throws Exception {
        serverNode = node("max-handshakes=1");
        Listener listener = listen(_ -> Handler.blocking());
        TamperingProxy.End stalled = closing(new TamperingProxy(testTransport)).dial(listener);

        connect(listener, Handler.blocking());

        stalled.awaitHangUp();
    }

    @OnEachTransport
    void aHandshakeThatStallsIsDroppedAtTheListenersDeadline() throws Exception {
        serverNode = node("connect-timeout=" + scaled(500, 3000) + " ms");
        TamperingProxy.End stalled = closing(new TamperingProxy(testTransport)).dial(listen(_ -> Handler.blocking()));

        stalled.awaitHangUp();

        assertThat(stalled.heard).isEmpty();
    }

    static void assertNames(FarwireException refusal, Code code, String setting) {
        assertNames(assertCode(refusal, code), setting);
    }

    static void assertNames(FarwireException refusal, String setting) {
        assertThat(refusal).hasMessageContaining(setting);
    }
}
