package io.farwire.cli.doctor;

import static io.farwire.cli.doctor.Finding.Topic.DEVICES;

import io.farwire.Fallback;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.route.Candidate;
import io.farwire.internal.transport.rdma.route.Candidates;
import io.farwire.internal.transport.rdma.route.RejectedPort;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What there is to say about cards, their ports and their files. */
final class DeviceChecks {
    private DeviceChecks() {}

    static List<Finding> of(Facts facts) {
        List<Finding> findings = new ArrayList<>();
        facts.machine().whyUnavailable().ifPresent(why -> findings.add(new Finding(DEVICES, facts.wantsRdma(), why)));
        Candidates candidates = facts.candidates();
        facts.failedCards().forEach((name, why) -> findings.add(DEVICES.warning(name + " could not be tried. " + why)));
        Set<String> described = new HashSet<>();
        for (Port port : facts.machine().ports()) {
            Capabilities card = facts.cards().get(port.device());
            if (card != null && described.add(port.device())) {
                findings.addAll(card(facts, port.device(), card));
            }
            findings.addAll(port(facts, port, candidates));
        }
        if (facts.wantsRdma()) {
            findings.addAll(files(facts));
        }
        return findings;
    }

    private static List<Finding> card(Facts facts, String name, Capabilities card) {
        DeviceInfo info = card.info();
        Finding summary = DEVICES.note(
                "%s (%s, firmware %s): queues of %d, %d bytes inline, %d READs in flight, %smemory windows."
                        .formatted(
                                name,
                                info.driver(),
                                info.firmware(),
                                info.maxQueueDepth(),
                                card.maxInlineBytes(),
                                info.maxInitiatorDepth(),
                                card.windows() ? "" : "no "));
        if (facts.config().get(AllSettings.RDMA_ON_DEMAND_PAGING) && !card.implicitPaging()) {
            return List.of(
                    summary,
                    DEVICES.warning(name + " has no implicit on-demand paging, so sends are copied. Remove "
                            + AllSettings.RDMA_ON_DEMAND_PAGING + "."));
        }
        return List.of(summary);
    }

    private static List<Finding> port(Facts facts, Port port, Candidates candidates) {
        for (RejectedPort passed : candidates.passedOver()) {
            if (passed.port().equals(port)) {
                // An idle second port is ordinary, and so is one that a setting leaves out while another is used.
                boolean warning = facts.wantsRdma()
                        && candidates.usable().isEmpty()
                        && (passed.reason() != Fallback.Reason.DISABLED || allDisabled(candidates));
                return List.of(new Finding(DEVICES, warning, passed.detail()));
            }
        }
        List<Finding> findings = new ArrayList<>();
        findings.add(DEVICES.note(port.device() + " port " + port.number() + " is active, with an MTU of "
                + port.mtuBytes() + " and these addresses:"));
        for (Candidate each : candidates.usable()) {
            if (each.port().equals(port)) {
                findings.add(DEVICES.note("  " + each.describeWithinPort()));
            }
        }
        return findings;
    }

    private static boolean allDisabled(Candidates candidates) {
        return candidates.passedOver().stream().allMatch(port -> port.reason() == Fallback.Reason.DISABLED);
    }

    private static List<Finding> files(Facts facts) {
        DeviceFiles files = facts.deviceFiles();
        List<Finding> findings = new ArrayList<>();
        List<String> missing = new ArrayList<>(files.missing());
        if (missing.remove(DeviceFiles.CONNECTION_MANAGER)) {
            findings.add(DEVICES.warning(DeviceFiles.CONNECTION_MANAGER + " is missing, which rdmacm:// and iWARP need."
                    + " Run 'modprobe rdma_ucm', or pass it to the container."));
        }
        if (!missing.isEmpty()) {
            // A container lists all its host's devices, and is given only its own.
            findings.add(new Finding(
                    DEVICES,
                    facts.machine().ports().isEmpty(),
                    "Missing: " + String.join(", ", missing) + ". To use such a device in a container, pass its file"
                            + " in, as with 'docker run --device /dev/infiniband'."));
        }
        if (!files.denied().isEmpty()) {
            findings.add(DEVICES.warning("This user may not read and write " + String.join(", ", files.denied())
                    + ". Install rdma-core, whose udev rules allow it, or join the files' group."));
        }
        List<String> unopened = files.devices().stream()
                .filter(device -> facts.machine().ports().stream()
                        .noneMatch(port -> port.device().equals(device)))
                .toList();
        if (!unopened.isEmpty() && missing.isEmpty() && files.denied().isEmpty()) {
            findings.add(DEVICES.warning("The kernel has " + String.join(", ", unopened) + ", which Farwire cannot use."
                    + " Install libibverbs and its providers (ibverbs-providers), and run 'modprobe ib_uverbs'."));
        }
        return findings;
    }
}
