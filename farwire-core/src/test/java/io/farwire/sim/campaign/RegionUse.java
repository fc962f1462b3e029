package io.farwire.sim.campaign;

import static io.farwire.sim.campaign.Application.when;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.SendResult;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** A party's use of regions: it grants its own, and works on those that it was granted. */
final class RegionUse {
    private final Application application;
    private final Run run;
    private final InvariantChecker invariants;
    private final Choices draw;
    private final List<GrantedRange> granted = new ArrayList<>();
    private final List<GrantedRange> found = new ArrayList<>();

    RegionUse(Application application) {
        this.application = application;
        run = application.run;
        invariants = run.invariants;
        draw = run.draw;
    }

    void act() {
        if (!granted.isEmpty() && draw.oneIn(12)) {
            draw.oneOf(granted).end();
        } else if (!found.isEmpty() && !draw.oneIn(12)) {
            use(draw.oneOf(found));
        } else if (granted.size() < 3 && !application.simNode.isFreed()) {
            var lease = new GrantedRange(application);
            granted.add(lease);
            application.partner.regionUse.find(lease);
        }
    }

    private void find(GrantedRange lease) {
        application.later(
                draw.gapNanos(),
                () -> application.expect("a lookup", lease.findOn(application.connection), (remote, failure) -> {
                    if (failure != null) {
                        application.failed(
                                failure,
                                when(lease.mayBeGone(), Code.UNKNOWN_REGION),
                                when(application.isEnding(), Code.CLOSED),
                                when(application.mayReachGrantLimit(), Code.LIMIT),
                                when(run.isHarmful(), Code.NO_MEMORY));
                        return;
                    }
                    lease.remote = remote;
                    found.add(lease);
                    for (int uses = draw.below(6); uses > 0; uses--) {
                        application.later(draw.gapNanos(), () -> use(lease));
                    }
                }));
    }

    /** Starts more than the card can take at once, so that a close has something to wait for. */
    void burst() {
        for (int reads = found.isEmpty() ? 0 : draw.below(24); reads > 0; reads--) {
            read(found.getLast());
        }
    }

    private void use(GrantedRange lease) {
        switch (draw.below(16)) {
            case 0 -> trespass(lease);
            case 1, 2, 3 -> add(lease);
            case 4, 5 -> swap(lease);
            case 6, 7, 8, 9, 10 -> read(lease);
            case 11, 12 -> cancelTransfer(lease);
            default -> application.whereNothingWaits(() -> write(lease));
        }
    }

    /** An orderly close waits for the operations that were accepted. */
    private <T> void expectTransfer(String what, CompletableFuture<T> future, BiConsumer<T, FarwireException> sequel) {
        boolean accepted = !future.isDone();
        application.expect(what, future, (value, failure) -> {
            boolean cutShort = accepted && failure != null && failure.code() == Code.CLOSED;
            invariants.check(!cutShort, application, "had a region operation cut short by an orderly close");
            sequel.accept(value, failure);
        });
    }

    /** Returns whether an operation succeeded, and checks that it had the right to. */
    private boolean succeeded(String what, GrantedRange lease, Access right, FarwireException failure) {
        if (failure != null) {
            application.failed(failure, lease.excuses(right));
            return false;
        }
        invariants.reach(what);
        invariants.check(lease.rights.contains(right), application, "did what its grant does not allow");
        return true;
    }

    private void trespass(GrantedRange lease) {
        application.expect("a trespass", lease.remote.fetchAndAdd(lease.remote.length(), 1), (_, failure) -> {
            invariants.check(failure != null, application, "reached past its grant");
            application.failed(failure, Code.BAD_RANGE, Code.ACCESS_DENIED, Code.UNKNOWN_REGION);
        });
    }

    private void add(GrantedRange lease) {
        Runnable ended = application.expectCallback("an addition");
        SendResult result = lease.remote.tryFetchAndAdd(GrantedRange.COUNTER, 1, (before, failure) -> {
            ended.run();
            if (succeeded("fetch-and-add", lease, Access.ATOMIC, failure)) {
                invariants.check(
                        before >= 0 && before < lease.additions && lease.counts.add(before),
                        application,
                        "saw an addition get lost, or happen twice");
            }
        });
        if (application.accepted(result)) {
            lease.additions++;
        } else {
            ended.run();
        }
    }

    private void swap(GrantedRange lease) {
        long at = lease.claim(Long.BYTES);
        if (at == GrantedRange.FULL) {
            return;
        }
        MemorySegment word = PayloadBytes.draw(draw, Long.BYTES);
        long before = lease.original.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
        expectTransfer(
                "a swap",
                lease.remote.compareAndSwap(at, before, word.get(ValueLayout.JAVA_LONG_UNALIGNED, 0)),
                (seen, failure) -> {
                    if (succeeded("compare-and-swap", lease, Access.ATOMIC, failure)) {
                        invariants.check(seen == before, application, "swapped a word that was not there");
                        lease.checkHolds(at, word);
                    }
                });
    }

    private void read(GrantedRange lease) {
        int length = draw.oneIn(2) ? draw.spread(0, lease.fixedBytes) : draw.between(1, lease.fixedBytes);
        long at = lease.remote.length() - draw.between(length, lease.fixedBytes);
        List<MemorySegment> expected = cut(lease.original.asSlice(at, length));
        Buffer[] into = expected.stream()
                .map(part -> application.simNode.buffer(part.byteSize()))
                .toArray(Buffer[]::new);
        expectTransfer("a read", lease.remote.read(at, into), (_, failure) -> {
            boolean filled = succeeded("read", lease, Access.READ, failure);
            for (int part = 0; part < into.length; part++) {
                invariants.check(
                        !filled || into[part].segment().mismatch(expected.get(part)) < 0,
                        application,
                        "read wrong bytes");
                into[part].close();
            }
        });
    }

    private void write(GrantedRange lease) {
        MemorySegment data = PayloadBytes.draw(draw, draw.oneIn(2) ? draw.spread(0, 300) : draw.below(6000));
        long at = lease.claim(data.byteSize());
        if (at == GrantedRange.FULL) {
            return;
        }
        Buffer[] from = cut(data).stream().map(application.sending::bufferOf).toArray(Buffer[]::new);
        SentMessage sentMessage = draw.oneIn(2) ? new SentMessage(application.sending.drawBody(), false) : null;
        CompletableFuture<Void> written;
        if (sentMessage == null) {
            written = lease.remote.write(at, from);
        } else {
            sentMessage.onDelivery = () -> {
                invariants.reach("write-then-send");
                lease.checkHolds(at, data);
            };
            application.sending.book(sentMessage);
            written = application.start(() -> lease.remote.writeThenSend(at, sentMessage.body, from));
        }
        expectTransfer("a write", written, (_, failure) -> {
            for (Buffer part : from) {
                part.segment().fill((byte) 0);
                part.close();
            }
            if (sentMessage != null && failure != null) {
                application.sending.sent(
                        sentMessage,
                        failure,
                        failure.code() == Code.TOO_LARGE ? new Code[] {Code.TOO_LARGE} : lease.excuses(Access.WRITE));
            } else if (succeeded("write", lease, Access.WRITE, failure)) {
                lease.checkHolds(at, data);
            }
        });
    }

    /** Ends a transfer's future at some moment, and then takes the buffer for something else. */
    private void cancelTransfer(GrantedRange lease) {
        boolean reads = draw.oneIn(2);
        int length = draw.between(1, reads ? lease.fixedBytes : 6000);
        long at = reads ? lease.remote.length() - length : lease.claim(length);
        if (at == GrantedRange.FULL) {
            return;
        }
        MemorySegment data = PayloadBytes.draw(draw, length);
        Buffer buffer = application.sending.bufferOf(data);
        CompletableFuture<Void> future = reads ? lease.remote.read(at, buffer) : lease.remote.write(at, buffer);
        InvariantChecker.Debt debt = invariants.owe(application, "a transfer that may be cancelled");
        var _ = future.whenComplete((_, _) -> {
            if (future.isCancelled()) {
                invariants.reach(reads ? "cancelled read" : "cancelled write");
            }
            MemorySegment reused = MemorySegment.ofArray(new byte[length]);
            for (long i = 0; i < length; i++) {
                reused.set(ValueLayout.JAVA_BYTE, i, lease.otherThan(data.get(ValueLayout.JAVA_BYTE, i), at + i));
            }
            buffer.segment().copyFrom(reused);
            run.sim.after(draw.spread(1_000, 10_000_000), () -> {
                if (!application.simNode.isFreed()) {
                    invariants.check(
                            buffer.segment().mismatch(reused) < 0, application, "had a buffer filled after its future");
                }
                if (!reads) {
                    lease.checkHoldsNothingBut(at, data);
                }
                buffer.close();
                debt.end();
            });
        });
        // On the loop, since elsewhere it would wait.
        application.later(
                draw.gapNanos(), () -> application.connection.executor().execute(() -> future.cancel(false)));
    }

    /** Up to four parts, of which any may be empty. */
    private List<MemorySegment> cut(MemorySegment whole) {
        List<MemorySegment> parts = new ArrayList<>();
        MemorySegment rest = whole;
        while (parts.size() < 3 && draw.oneIn(2)) {
            int length = draw.oneIn(8) ? 0 : draw.below((int) rest.byteSize() + 1);
            parts.add(rest.asSlice(0, length));
            rest = rest.asSlice(length);
        }
        parts.add(rest);
        return parts;
    }

    void endAll() {
        granted.forEach(GrantedRange::end);
    }
}
