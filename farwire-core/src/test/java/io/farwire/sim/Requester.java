package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CompletionStatus;
import java.util.ArrayDeque;
import java.util.List;

/**
 * The card's side of a send queue. Requests leave, arrive, are answered and are reported, each stage in order and at a
 * pace of its own. So a SEND can overtake an earlier READ, and the peer's reply can precede our own completion.
 */
final class Requester {
    /** TCP outlasts any deadline of ours. */
    private static final int IWARP_RETRIES = 2_000;

    private static final int LATEST_NANOS = 20_000_000;

    private final SimQueuePair pair;
    private final ArrayDeque<Request> waiting = new ArrayDeque<>();
    private final ArrayDeque<Request> unreported = new ArrayDeque<>();
    private final ArrayDeque<Request> travelling = new ArrayDeque<>();
    private final ArrayDeque<Request> unanswered = new ArrayDeque<>();
    private final PipelineStage departures;
    private final PipelineStage arrivals;
    private final PipelineStage answers;
    private final PipelineStage reports;
    private int fetchesInFlight;
    private int timeouts;
    private boolean timing;
    private boolean lingering;

    Requester(SimQueuePair pair) {
        this.pair = pair;
        departures = new PipelineStage(pair.sim, this::depart);
        arrivals = new PipelineStage(pair.sim, this::arrive);
        answers = new PipelineStage(pair.sim, this::answer);
        reports = new PipelineStage(pair.sim, this::report);
    }

    void add(Request request) {
        waiting.add(request);
        (isReady() ? departures : reports).kick();
    }

    void flush() {
        reports.kick();
    }

    /** An orderly iWARP disconnect follows the bytes that TCP has already taken. */
    void deliverWhatHasLeft() {
        lingering = true;
        while (!travelling.isEmpty() && travelling.peek().kind.carriesData() && arrive()) {
            // Each round delivers one.
        }
        lingering = false;
    }

    /** The queue pair is being destroyed. What it had sent may be on its way still, and lands if its peer is open by then. */
    void leaveInSwitch() {
        if (!pair.sim.deliversLate || !isReady() || travelling.isEmpty()) {
            return;
        }
        SimQueuePair peer = pair.circuit.endOf(pair);
        List<Request> late = travelling.stream()
                .takeWhile(request -> request.kind.carriesData() && request.isAccessible())
                .toList();
        late.forEach(Request::snapshot);
        pair.sim.agenda.hardware(pair.sim.dice.below(1 + (LATEST_NANOS >> pair.sim.dice.below(16))), () -> {
            for (Request request : late) {
                while (peer != null && peer.state == SimQueuePair.State.READY) {
                    pair.sim.latePackets++;
                    if (peer.responder.execute(request) != CompletionStatus.SUCCESS || !request.partlyPlaced) {
                        break;
                    }
                }
            }
        });
    }

    /** Returns false, and has the stage try again, if a request has to wait for the cable or is too long for the path. */
    private boolean carry(Request request, SimQueuePair peer, PipelineStage stage) {
        if (peer.equals(pair)) {
            return true;
        }
        long packet = Math.min(request.length, pair.circuit.mtuBytes());
        if (!pair.host.passes(packet) || !peer.host.passes(packet)) {
            awaitTimeout();
            return false;
        }
        if (request.offCableAt == 0) {
            request.offCableAt = Math.max(pair.host.carry(request.length), peer.host.carry(request.length));
        }
        return hasCome(request.offCableAt, stage);
    }

    /** If that time has not come, the stage tries again then. */
    private boolean hasCome(long time, PipelineStage stage) {
        long left = time - pair.sim.nanoTime();
        if (left > 0) {
            stage.kickAfter(left);
        }
        return left <= 0;
    }

    private boolean isReady() {
        return pair.state == SimQueuePair.State.READY;
    }

    private boolean depart() {
        Request request = waiting.peek();
        if (request == null || !isReady() || mustWait(request) || !hasCome(request.postedAt, departures)) {
            return false;
        }
        unreported.add(waiting.remove());
        if (request.status != CompletionStatus.SUCCESS || !request.isAccessible()) {
            return abort(
                    request,
                    request.status == CompletionStatus.SUCCESS ? CompletionStatus.LOCAL_PROTECTION : request.status);
        }
        switch (request.kind) {
            case BIND -> {
                pair.expect(!repeatsBinds() || !mayRetransmit(), "was given a bind behind an unacknowledged request");
                return request.binding.window().bind(request.remoteKey, request.binding)
                        ? finish(request)
                        : abort(request, CompletionStatus.BIND_FAILED);
            }
            case INVALIDATE -> {
                return invalidate(request.remoteKey)
                        ? finish(request)
                        : abort(request, CompletionStatus.LOCAL_OPERATION);
            }
            default -> transmit(request);
        }
        return true;
    }

    private boolean mustWait(Request request) {
        if (request.status != CompletionStatus.SUCCESS || (request.kind == Request.Kind.INVALIDATE && repeatsBinds())) {
            return !unreported.isEmpty();
        }
        return request.kind.fetches() && fetchesInFlight >= pair.circuit.initiatorDepth();
    }

    private boolean repeatsBinds() {
        return pair.host.model().has(Quirk.REPEATS_BINDS);
    }

    private boolean mayRetransmit() {
        return unreported.stream().anyMatch(request -> request.kind.carriesData() || request.kind.fetches());
    }

    private boolean invalidate(int key) {
        KeyRights opening = pair.domain.openings.get(key);
        boolean valid = pair.expect(opening != null && pair.equals(opening.only()), "has no window with that key");
        if (valid) {
            opening.window().unbind();
        }
        return valid;
    }

    private void transmit(Request request) {
        pair.host.requestsSent++;
        request.arrivesAt = pair.host.transmit(request.kind.fetches() ? 0 : request.length, pair.circuit.mtuBytes());
        if (request.kind.fetches()) {
            fetchesInFlight++;
        } else if (completesOnLeaving()) {
            request.snapshot();
            request.answeredAt = pair.sim.timing == null ? 0 : request.arrivesAt - pair.sim.timing.oneWayNanos();
            finish(request);
        }
        travelling.add(request);
        arrivals.kick();
    }

    private boolean completesOnLeaving() {
        return pair.host.isIwarp();
    }

    /** The buffer is read only now, which is as late as is legal. */
    private boolean arrive() {
        Request request = travelling.peek();
        SimQueuePair peer = request == null ? null : reachPeer();
        if (peer == null
                || !hasCome(request.arrivesAt, arrivals)
                || (!request.kind.fetches() && !carry(request, peer, arrivals))) {
            return false;
        }
        peer.responder.hear();
        if (timing && !unanswered.isEmpty()) {
            // A later packet reveals that an answer was lost.
            answers.kick();
        }
        if (request.kind.fetches()) {
            if (!pair.expect(unanswered.size() < peer.circuit.responderDepth(), "exceeded its peer's READ depth")) {
                peer.breakDown();
                return abort(request, CompletionStatus.REMOTE_INVALID_REQUEST);
            }
            if (request.kind.isAtomic()) {
                // An atomic acts in its turn, though it may overtake a READ.
                return serve(peer, travelling.remove());
            }
            request.answeredAt = peer.host.transmit(request.length, pair.circuit.mtuBytes());
            unanswered.add(travelling.remove());
            answers.kick();
            return true;
        }
        int status = request.isAccessible() ? peer.responder.execute(request) : CompletionStatus.LOCAL_PROTECTION;
        if (status != CompletionStatus.SUCCESS) {
            return abort(request, status);
        }
        if (pair.sim.timing != null && !completesOnLeaving()) {
            request.answeredAt = pair.sim.nanoTime() + pair.sim.timing.oneWayNanos();
        }
        return request.partlyPlaced || finish(travelling.remove());
    }

    private boolean answer() {
        SimQueuePair peer = unanswered.isEmpty() ? null : reachPeer();
        if (peer != null && !Network.joins(peer.host, pair.host)) {
            awaitTimeout();
            return false;
        }
        return peer != null
                && hasCome(unanswered.peek().answeredAt, answers)
                && carry(unanswered.peek(), peer, answers)
                && serve(peer, unanswered.remove());
    }

    private boolean serve(SimQueuePair peer, Request request) {
        int status = request.isAccessible() ? peer.responder.execute(request) : CompletionStatus.LOCAL_PROTECTION;
        if (status != CompletionStatus.SUCCESS) {
            return abort(request, status);
        }
        fetchesInFlight--;
        departures.kick();
        return finish(request);
    }

    private boolean finish(Request request) {
        request.done = true;
        reports.kick();
        return true;
    }

    private boolean report() {
        if (pair.state == SimQueuePair.State.FAILED) {
            Request request = unreported.isEmpty() ? waiting.poll() : unreported.remove();
            if (request != null) {
                pair.complete(request, CompletionStatus.FLUSHED);
            }
            return request != null;
        }
        if (!isReady()
                || unreported.isEmpty()
                || !unreported.peek().done
                || !hasCome(unreported.peek().answeredAt, reports)) {
            return false;
        }
        if (!completesOnLeaving()
                && !(Network.joins(pair.host, pair.circuit.host()) && Network.joins(pair.circuit.host(), pair.host))) {
            // The acknowledgement is lost, so a request that was delivered may yet be reported as failed.
            awaitTimeout();
            return false;
        }
        pair.complete(unreported.remove(), CompletionStatus.SUCCESS);
        timeouts = 0;
        if (!waiting.isEmpty()) {
            departures.kick();
        }
        return true;
    }

    private SimQueuePair reachPeer() {
        if (!isReady() && !lingering) {
            return null;
        }
        SimQueuePair peer = pair.circuit.peerOf(pair);
        if (peer == null) {
            awaitTimeout();
        } else {
            timeouts = 0;
        }
        return peer;
    }

    private void awaitTimeout() {
        if (!timing) {
            timing = true;
            pair.sim.agenda.hardware(pair.circuit.ackTimeoutNanos(pair.host.model()), this::timeOut);
        }
    }

    private void timeOut() {
        timing = false;
        if (!isReady()) {
            return;
        }
        boolean endless = pair.circuit.retries() == 7 && pair.host.model().has(Quirk.ENDLESS_RETRIES);
        if (!endless && ++timeouts > (pair.host.isIwarp() ? IWARP_RETRIES : pair.circuit.retries())) {
            abort(unreported.peek(), CompletionStatus.RETRIES_EXCEEDED);
        } else {
            arrivals.kick();
            answers.kick();
            reports.kick();
        }
    }

    /** Reports everything up to the culprit, which on iWARP may have been reported as a success already. */
    private boolean abort(Request culprit, int status) {
        if (isReady() && culprit != null && unreported.contains(culprit)) {
            boolean intact = true;
            for (Request request = unreported.remove(); !request.equals(culprit); request = unreported.remove()) {
                intact &= request.done;
                pair.complete(request, intact ? CompletionStatus.SUCCESS : CompletionStatus.FLUSHED);
            }
            pair.complete(culprit, status);
            pair.fail();
        } else {
            pair.breakDown();
        }
        return false;
    }
}
