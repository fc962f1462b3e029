package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;

/**
 * How many of a connection's plain messages the peer's application is known to have been given. The peer's reports
 * count requests and replies too, and those tell their own outcome, so this keeps the best lower bound.
 */
public final class Confirmations {
    private final Counters counters;
    private long otherItems;
    private long otherBytes;
    private long messages;
    private long bytes;

    public Confirmations(Counters counters) {
        this.counters = counters;
    }

    void submitted(int kind, long length) {
        counters.add(Metric.MESSAGES_SUBMITTED, 1);
        counters.add(Metric.BYTES_SUBMITTED, length);
        if (kind != Frames.MESSAGE) {
            otherItems++;
            otherBytes += length;
        }
    }

    public long messagesSubmitted() {
        return counters.get(Metric.MESSAGES_SUBMITTED) - otherItems;
    }

    public long bytesSubmitted() {
        return counters.get(Metric.BYTES_SUBMITTED) - otherBytes;
    }

    /** Reads the totals of a {@code CREDIT}. */
    void onReport(Fields frame) {
        long items = read(Metric.MESSAGES_CONFIRMED, Metric.MESSAGES_SUBMITTED, frame);
        confirm(items - otherItems, read(Metric.BYTES_CONFIRMED, Metric.BYTES_SUBMITTED, frame) - otherBytes);
    }

    private long read(Metric confirmed, Metric submitted, Fields frame) {
        long total = frame.next(counters.get(confirmed), counters.get(submitted), "a confirmed count");
        counters.set(confirmed, total);
        return total;
    }

    /** At least so many have been delivered, as the answer to a request that was behind them shows. */
    public void confirm(long messageCount, long byteCount) {
        messages = Math.max(messages, messageCount);
        bytes = Math.max(bytes, byteCount);
    }

    public void confirmAll() {
        confirm(messagesSubmitted(), bytesSubmitted());
    }

    /** Exact on the loop. Another thread may see it a little late. */
    public Undelivered unconfirmed() {
        return new Undelivered(messagesSubmitted() - messages, bytesSubmitted() - bytes, 0);
    }
}
