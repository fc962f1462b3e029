package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.Transfer;

/** A transfer that records its completion. */
final class RecordedTransfer extends Transfer {
    int completions;
    long result;

    private RecordedTransfer() {
        super(new GatherList());
    }

    /** Pins the local ranges, and prepares a transfer from the start of {@code remote}. */
    static RecordedTransfer of(TestFabric testFabric, Kind kind, TestWindow remote, TestWindow... local) {
        RecordedTransfer move = new RecordedTransfer();
        move.kind = kind;
        move.remoteAddress = remote.address;
        move.remoteKey = remote.key;
        for (TestWindow range : local) {
            assertThat(pin(testFabric, range.end, range.memory(), kind == Kind.READ))
                    .isEqualTo(Registration.READY);
            range.memory().retain();
            move.parts.add(range.memory(), range.offset(), range.length());
        }
        return move;
    }

    static Registration pin(TestFabric testFabric, LinkEndpoint end, Memory memory, boolean cardWrites) {
        int rooms = end.rooms;
        Registration pinning = end.direct().register(memory, cardWrites);
        if (pinning != Registration.PENDING) {
            return pinning;
        }
        testFabric.runUntil("the registration", () -> end.rooms > rooms);
        return pin(testFabric, end, memory, cardWrites);
    }

    RecordedTransfer run(TestFabric testFabric, LinkEndpoint end) {
        end.start(this);
        testFabric.runUntil("the transfer", () -> completions > 0 || end.isBroken());
        assertThat(end.failure).isNull();
        return this;
    }

    @Override
    public void completed(long atomicResult) {
        completions++;
        result = atomicResult;
        parts.clear();
    }
}
