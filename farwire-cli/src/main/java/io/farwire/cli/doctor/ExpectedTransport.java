package io.farwire.cli.doctor;

import static io.farwire.cli.doctor.Finding.Topic.CHOICE;

import io.farwire.Transport;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.rdma.route.Candidate;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The transport that {@code host:port} should give, with a peer that is as well equipped.
 *
 * @param sameHost empty if nothing is left to use
 */
record ExpectedTransport(
        Optional<Transport> sameHost,
        Optional<Transport> otherHost,
        Optional<String> whyNotRdma,
        List<Finding> findings) {
    static ExpectedTransport of(Facts facts) {
        Set<Transport> usable = EnumSet.noneOf(Transport.class);
        List<Finding> reasons = new ArrayList<>();
        for (Transport transport : Transport.values()) {
            whyNot(facts, transport)
                    .ifPresentOrElse(
                            why -> reasons.add(CHOICE.note("Not " + transport + ": " + why)),
                            () -> usable.add(transport));
        }
        Optional<Transport> sameHost = usable.stream().findFirst();
        Optional<Transport> otherHost =
                usable.stream().filter(each -> each != Transport.SHM).findFirst();

        List<Finding> findings = new ArrayList<>(List.of(result("this", sameHost), result("another", otherHost)));
        if (usable.contains(Transport.RDMA)) {
            Candidate best = facts.candidates().usable().getFirst();
            findings.add(CHOICE.note("RDMA uses the card that has the TCP connection's address. Failing that, it uses"
                    + " one on a network of the peer's, starting with " + best + "."));
        }
        findings.addAll(reasons);
        return new ExpectedTransport(sameHost, otherHost, whyNot(facts, Transport.RDMA), findings);
    }

    private static Finding result(String which, Optional<Transport> transport) {
        String peer = "With a peer on " + which + " host: ";
        return transport
                .map(chosen -> CHOICE.note(peer + chosen + "."))
                .orElseGet(() -> CHOICE.warning(peer + "nothing. Add tcp to " + AllSettings.TRANSPORTS + "."));
    }

    private static Optional<String> whyNot(Facts facts, Transport transport) {
        if (!facts.allows(transport)) {
            return Optional.of("the setting " + AllSettings.TRANSPORTS + " leaves it out.");
        }
        if (transport != Transport.TCP && !facts.nativeCalls()) {
            return Optional.of(
                    facts.config().get(AllSettings.NATIVE)
                            ? "it needs Linux on x86-64 or aarch64, and --enable-native-access."
                            : "the setting " + AllSettings.NATIVE + " is false.");
        }
        return transport == Transport.RDMA ? whyNoCard(facts) : Optional.empty();
    }

    private static Optional<String> whyNoCard(Facts facts) {
        if (facts.machine().ports().isEmpty()) {
            return Optional.of(facts.machine()
                    .whyUnavailable()
                    .orElse("there is no device to use.")
                    .replace("RDMA is unavailable, because ", ""));
        }
        if (facts.candidates().usable().isEmpty()) {
            return Optional.of("every port is passed over.");
        }
        Config config = facts.config();
        long lockable = Math.min(
                facts.allowances().locking().lockableBytes().orElse(Long.MAX_VALUE),
                Math.min(
                        config.get(AllSettings.RDMA_MAX_LOCKED).orElse(Long.MAX_VALUE),
                        config.get(AllSettings.RDMA_MAX_LOCKED_PER_CONNECTION).orElse(Long.MAX_VALUE)));
        long receiveBuffers = (long) config.get(AllSettings.RDMA_CREDITS) * config.get(AllSettings.RDMA_BUFFER_SIZE);
        return lockable > receiveBuffers
                ? Optional.empty()
                : Optional.of("a connection locks more than " + Terminal.size((double) receiveBuffers) + ", and only "
                        + Terminal.size((double) lockable) + " may be locked.");
    }
}
