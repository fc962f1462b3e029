package io.farwire.internal.handshake;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.fuzz.FakeLink;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.auth.KeyExchangeQueue;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AddressRaceTest implements Handshake.Outcome {
    private final Simulation sim = new Simulation(1);
    private final EventLoop loop = sim.newLoop();
    private final Hello hello = Hello.of(Config.defaults(), Set.of(Transport.TCP));
    private final List<FakeLink> dialled = new ArrayList<>();
    private final List<Integer> challenged = new ArrayList<>();
    private final List<FarwireException> failures = new ArrayList<>();

    /** An address that says nothing until the test does. */
    private Handshake.Opener silent() {
        return (_, receiver) -> {
            int place = dialled.size();
            FakeLink link = new FakeLink((_, _) -> challenged.add(place), null);
            link.deliverTo(receiver);
            dialled.add(link);
            return link;
        };
    }

    private static Handshake.Opener failing(Code code) {
        return (_, _) -> {
            throw new FarwireException(code, code.name());
        };
    }

    private AddressRace race(Handshake.Opener... targets) {
        HandshakeOffer offer = new HandshakeOffer(
                Config.defaults().handshake(),
                sim.random(),
                new KeyExchangeQueue(sim.workers()),
                new LinkContext(loop, hello, new Counters()),
                new Greeting(1, 1, new byte[0]),
                Map.of(),
                null,
                new ResumableConnections(),
                "");
        AddressRace race = new AddressRace(offer, List.of(targets), false, this);
        race.start();
        sim.runFor(Duration.ofMillis(1));
        return race;
    }

    private void answer(FakeLink link, Hello said) {
        link.arrive(Hello.TAG, Arrays.copyOfRange(said.encodeFrame(), Wire.HEADER_BYTES, Hello.FRAME_BYTES));
        sim.runFor(Duration.ofSeconds(1));
    }

    @Test
    void theNextAddressIsDialledAfterAQuarterOfASecondAndTheFirstToAnswerGoesOnAlone() {
        race(silent(), silent(), silent());
        sim.runFor(Duration.ofMillis(240));
        assertThat(dialled).hasSize(1);
        sim.runFor(Duration.ofMillis(20));
        assertThat(dialled).hasSize(2);

        answer(dialled.getLast(), hello);
        assertThat(dialled).extracting(FakeLink::isClosed).containsExactly(true, false);
        assertThat(challenged).containsExactly(1);
        assertThat(failures).isEmpty();
    }

    @Test
    void anAddressThatFailsCostsNoDelay() {
        race(failing(Code.NO_ROUTE), failing(Code.REFUSED), silent());
        assertThat(dialled).hasSize(1);
    }

    @Test
    void itFailsOnceWhenEveryAddressHas() {
        race(failing(Code.NO_ROUTE), failing(Code.REFUSED));
        assertThat(failures).extracting(FarwireException::code).containsExactly(Code.REFUSED);
    }

    @Test
    void givingUpClosesEveryAttemptAndFailsOnce() {
        AddressRace race = race(silent(), silent(), silent());
        sim.runFor(Duration.ofMillis(300));
        race.fail(new FarwireException(Code.TIMED_OUT, "Too late."));
        sim.runFor(Duration.ofSeconds(1));
        assertThat(dialled).extracting(FakeLink::isClosed).containsExactly(true, true);
        assertThat(failures).extracting(FarwireException::code).containsExactly(Code.TIMED_OUT);
    }

    @Test
    void aPeerOfWireVersionOneIsIncompatibleAndBothVersionsAreNamed() {
        race(silent());
        answer(dialled.getFirst(), new Hello(1, 1, 1, 4096, 14, 64, 1 << 20, 1024, 1 << 20, 0, 0));
        assertThat(failures)
                .singleElement()
                .returns(Code.INCOMPATIBLE, FarwireException::code)
                .extracting(Throwable::getMessage)
                .asString()
                .contains("versions 1 to 1", "speaks 2");
    }

    @Override
    public void agreed(HandshakeResult result) {
        throw new AssertionError("No handshake gets that far.");
    }

    @Override
    public void failed(FarwireException cause) {
        failures.add(cause);
    }
}
