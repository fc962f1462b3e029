package io.farwire.internal.delivery;

/** What a {@link PathMonitor} has seen of one path. */
final class Suspicion {
    private long progress;
    private long progressAtBeat;
    private int silentChecks;
    private long round;
    private boolean asking;
    private long peerProgress;
    private int equalReports;

    /** Returns whether the path has made progress since the last check, which clears it. */
    boolean check(long now) {
        boolean progressed = now != progress;
        progress = now;
        if (progressed) {
            silentChecks = 0;
            asking = false;
            equalReports = 0;
        }
        return progressed;
    }

    /** Returns whether it has made none since the last heartbeat. */
    boolean beat(long now) {
        boolean silent = now == progressAtBeat;
        progressAtBeat = now;
        return silent;
    }

    /** Counts a check that found an answer overdue. */
    int countSilence() {
        return ++silentChecks;
    }

    int silentChecks() {
        return silentChecks;
    }

    /** Whether a question about it is out. With one at a time, a peer that wakes from a pause cannot answer them all at once. */
    boolean isAsking() {
        return asking;
    }

    /** Returns the number of a new question. */
    long ask() {
        asking = true;
        return ++round;
    }

    void forgetQuestion() {
        asking = false;
    }

    /** Takes the peer's answer, and returns how many in a row have shown no progress at either end. */
    int onReport(long answered, long progressThere, long progressHere) {
        if (!asking || answered != round || progressHere != progress) {
            return 0;
        }
        asking = false;
        equalReports = progressThere == peerProgress ? equalReports + 1 : 1;
        peerProgress = progressThere;
        return equalReports;
    }
}
