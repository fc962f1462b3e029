package io.farwire.cli.doctor;

import static io.farwire.cli.doctor.Finding.Topic.LIMITS;

import io.farwire.WaitPolicy;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.rdma.device.verbs.LockLimit.IpcLock;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;

/** What there is to say about locked memory and CPU time. */
final class LimitChecks {
    /** What most distributions give, and what the default settings are sized for. */
    private static final long USUAL_MEMLOCK = 8 << 20;

    private static final String RAISE = "Raise it with 'ulimit -l', LimitMEMLOCK= under systemd or"
            + " 'docker run --ulimit memlock=-1', or grant CAP_IPC_LOCK.";

    private LimitChecks() {}

    static List<Finding> of(Facts facts) {
        List<Finding> findings = new ArrayList<>();
        if (facts.nativeCalls()) {
            findings.add(lockedMemory(facts));
        }
        findings.add(cpu(facts));
        return findings;
    }

    private static Finding lockedMemory(Facts facts) {
        ResourceLimits allowed = facts.allowances();
        if (allowed.locking().lockableBytes().isEmpty()) {
            boolean capable = allowed.locking().ipcLock() == IpcLock.HELD;
            return LIMITS.note("Locked memory is unlimited" + (capable ? ", by CAP_IPC_LOCK." : "."));
        }
        long limit = allowed.locking().lockableBytes().getAsLong();
        String state = "Locked memory is limited to " + Terminal.size((double) limit)
                + (allowed.locking().ipcLock() == IpcLock.ABSENT
                        ? ", with no CAP_IPC_LOCK. "
                        : "; CAP_IPC_LOCK does not count inside a user namespace. ");
        if (!facts.wantsRdma()) {
            return LIMITS.note(state + "Only RDMA needs it.");
        }
        if (limit < USUAL_MEMLOCK) {
            return LIMITS.warning(state + "Connections that do not fit cannot use RDMA. " + RAISE);
        }
        if (facts.config().get(AllSettings.RDMA_MAX_LOCKED).orElse(0L) > limit) {
            return LIMITS.warning(state + "That is less than " + AllSettings.RDMA_MAX_LOCKED + ". " + RAISE);
        }
        return LIMITS.note(state + "RDMA's queues, buffers and regions must all fit in it.");
    }

    private static Finding cpu(Facts facts) {
        OptionalDouble quota = facts.allowances().cpuQuota();
        int cpus = facts.allowances().cpus();
        int loops = facts.config().node().loopsOn(cpus);
        WaitPolicy wait = facts.config().get(AllSettings.WAIT);
        String state = quota.isPresent()
                ? String.format(Locale.ROOT, "The control group's CPU quota is %.2f CPUs.", quota.getAsDouble())
                : "There " + (cpus == 1 ? "is " : "are ") + Terminal.count(cpus, "CPU") + ", with no quota.";
        if (wait != WaitPolicy.SLEEP && quota.isPresent() && quota.getAsDouble() <= loops) {
            return LIMITS.warning(state + " " + Terminal.count(loops, "spinning loop") + " can use it up, and the whole"
                    + " process then stops until the next period. Set wait = sleep, or raise the quota.");
        }
        if (wait == WaitPolicy.SPIN && cpus <= loops) {
            return LIMITS.warning(state + " " + Terminal.count(loops, "spinning loop") + " would leave none for the"
                    + " application. Set wait = adaptive, or use fewer loops.");
        }
        return LIMITS.note(state);
    }
}
