package io.farwire.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.link.DirectAccess.Pinning;
import io.farwire.internal.link.Transfer;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Parts;

/** A transfer that records its completion. */
final class Move extends Transfer {
    int completions;
    long result;

    private Move() {
        super(new Parts());
    }

    /** Pins the local ranges, and prepares a transfer from the start of {@code remote}. */
    static Move of(World world, Kind kind, Range remote, Range... local) {
        Move move = new Move();
        move.kind = kind;
        move.remoteAddress = remote.address;
        move.remoteKey = remote.key;
        for (Range range : local) {
            assertThat(pin(world, range.end, range.memory(), kind == Kind.READ)).isEqualTo(Pinning.READY);
            range.memory().retain();
            move.parts.add(range.memory(), range.offset(), range.length());
        }
        return move;
    }

    static Pinning pin(World world, End end, Memory memory, boolean cardWrites) {
        int rooms = end.rooms;
        Pinning pinning = end.direct().pin(memory, cardWrites);
        if (pinning != Pinning.PENDING) {
            return pinning;
        }
        world.runUntil("the registration", () -> end.rooms > rooms);
        return pin(world, end, memory, cardWrites);
    }

    Move run(World world, End end) {
        end.start(this);
        world.runUntil("the transfer", () -> completions > 0 || end.isBroken());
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
