package io.farwire.cli.doctor;

import static io.farwire.cli.doctor.Finding.Topic.SETTINGS;

import io.farwire.cli.common.Json;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.Credentials;
import io.farwire.internal.runtime.config.parse.GivenValue;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.verbs.LockLimit.IpcLock;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.route.Candidate;
import io.farwire.internal.transport.rdma.route.Candidates;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** What the doctor says about this machine, for people and as JSON. */
record Report(Facts facts, ExpectedTransport forecast, List<Finding> findings) {
    static Report of(Facts facts) {
        ExpectedTransport forecast = ExpectedTransport.of(facts);
        List<Finding> findings = Stream.of(
                        DeviceChecks.of(facts), LimitChecks.of(facts), settings(facts.config()), forecast.findings())
                .flatMap(List::stream)
                .toList();
        return new Report(facts, forecast, findings);
    }

    List<String> warnings() {
        return findings.stream().filter(Finding::warning).map(Finding::text).toList();
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>();
        for (Finding.Topic topic : Finding.Topic.values()) {
            lines.add(topic.heading);
            findings.stream()
                    .filter(finding -> finding.topic() == topic)
                    .forEach(finding -> lines.add((finding.warning() ? "  Warning: " : "  ") + finding.text()));
            lines.add("");
        }
        return lines;
    }

    /** Adds this machine's fields to {@code result}. A limit that does not exist has no field. */
    Json addTo(Json result) {
        ResourceLimits allowed = facts.allowances();
        Candidates candidates = facts.candidates();
        forecast.sameHost().ifPresent(transport -> result.put("same_host_transport", transport));
        forecast.otherHost().ifPresent(transport -> result.put("other_host_transport", transport));
        facts.machine().whyUnavailable().ifPresent(why -> result.put("rdma_unavailable", why));
        allowed.locking().lockableBytes().ifPresent(bytes -> result.put("locked_memory_bytes", bytes));
        allowed.cpuQuota().ifPresent(cpus -> result.put("cpu_quota_millis", Math.round(cpus * 1000)));
        return result.put("cap_ipc_lock", allowed.locking().ipcLock() == IpcLock.HELD)
                .put("cpus", allowed.cpus())
                .put("kernel", System.getProperty("os.version"))
                .put("architecture", System.getProperty("os.arch"))
                .put("java", Runtime.version())
                .put(
                        "cards",
                        facts.cards().entrySet().stream()
                                .sorted(Map.Entry.comparingByKey())
                                .map(card -> json(card.getKey(), card.getValue()))
                                .toList())
                .put(
                        "ports",
                        facts.machine().ports().stream()
                                .map(port -> json(port, candidates))
                                .toList())
                .put(
                        "settings",
                        facts.config().changes().stream().map(Report::json).toList())
                .put("shared_keys", facts.config().secrets().size())
                .put("warnings", warnings());
    }

    private static List<Finding> settings(Config config) {
        List<Finding> findings = new ArrayList<>();
        for (GivenValue<?> value : config.changes()) {
            findings.add(SETTINGS.note(value.key() + " = " + value.text() + ", from " + source(value) + "."));
        }
        if (findings.isEmpty()) {
            findings.add(SETTINGS.note("All have their defaults."));
        }
        for (String name : Config.ignoredNames()) {
            findings.add(SETTINGS.note(UserText.printable(name) + " is not a setting, and is ignored."));
        }
        findings.add(SETTINGS.note(
                switch (config.credentials()) {
                    case Credentials.None _ -> "No shared key or certificate, so peers are not authenticated.";
                    case Credentials.Keys _ -> Terminal.count(config.secrets().size(), "shared key") + ".";
                    case Credentials.Certificates _ -> "Peers must have a certificate.";
                }));
        return findings;
    }

    private static String source(GivenValue<?> value) {
        return value.isFromBuilder() ? "the command line" : value.source();
    }

    private static Json json(GivenValue<?> value) {
        return new Json().put("name", value.key()).put("value", value.text()).put("source", source(value));
    }

    private static Json json(Port port, Candidates candidates) {
        Json json = new Json()
                .put("device", port.device())
                .put("port", port.number())
                .put("state", port.state().name().toLowerCase(Locale.ROOT))
                .put("mtu_bytes", port.mtuBytes())
                .put("lid", port.lid())
                .put(
                        "addresses",
                        candidates.usable().stream()
                                .filter(each -> each.port().equals(port))
                                .map(Report::json)
                                .toList());
        candidates.passedOver().stream()
                .filter(passed -> passed.port().equals(port))
                .forEach(passed -> json.put("passed_over", passed.detail()));
        return json;
    }

    private static Json json(String device, Capabilities card) {
        DeviceInfo info = card.info();
        return new Json()
                .put("device", device)
                .put("driver", info.driver())
                .put("firmware", info.firmware())
                .put("vendor_id", info.vendorId())
                .put("part_id", info.partId())
                .put("iwarp", info.iwarp())
                .put("max_queue_depth", info.maxQueueDepth())
                .put("max_completion_entries", info.maxCompletionEntries())
                .put("max_gather", card.maxGather())
                .put("max_inline_bytes", card.maxInlineBytes())
                .put("max_reads", info.maxInitiatorDepth())
                .put("max_region_bytes", info.maxRegistrationBytes())
                .put("atomics", info.atomics())
                .put("claims_windows", info.claimsWindows())
                .put("windows", card.windows())
                .put("implicit_paging", card.implicitPaging());
    }

    private static Json json(Candidate candidate) {
        return new Json()
                .put("kind", candidate.address().kind())
                .put("gid_index", candidate.gid().index())
                .put("gid", candidate.gid().address().getHostAddress())
                .put("interface", candidate.interfaceName());
    }
}
