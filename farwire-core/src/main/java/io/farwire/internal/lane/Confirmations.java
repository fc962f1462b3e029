package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;

/**
 * How many of a connection's plain messages the peer's application is known to have been given. The peer's reports count requests and
 * replies too, and those tell their own outcome, so this keeps the best lower bound.
 */
public final class Confirmations {
    /** One lane's part. An answer confirms only the messages that were ahead of its request in the same lane. */
    public final class Tally {
        private long ownMessages;
        private long ownBytes;
        private long confirmedMessages;
        private long confirmedBytes;

        private Tally() {}

        void submitted(int kind, long items, long length) {
            counters.add(Metric.MESSAGES_SUBMITTED, items);
            counters.add(Metric.BYTES_SUBMITTED, length);
            if (kind == Frames.MESSAGE) {
                ownMessages += items;
                ownBytes += length;
            } else {
                otherItems += items;
                otherBytes += length;
            }
        }

        public long messagesSubmitted() {
            return ownMessages;
        }

        public long bytesSubmitted() {
            return ownBytes;
        }

        /** At least so many of this lane's have been delivered. */
        public void confirm(long messageCount, long byteCount) {
            if (messageCount > confirmedMessages) {
                answeredMessages += messageCount - confirmedMessages;
                answeredBytes += byteCount - confirmedBytes;
                confirmedMessages = messageCount;
                confirmedBytes = byteCount;
                raise(answeredMessages, answeredBytes);
            }
        }

        /** Reads the totals of a {@code CREDIT}, which are the whole connection's. */
        void onReport(Fields frame) {
            long items = read(Metric.MESSAGES_CONFIRMED, Metric.MESSAGES_SUBMITTED, frame);
            raise(items - otherItems, read(Metric.BYTES_CONFIRMED, Metric.BYTES_SUBMITTED, frame) - otherBytes);
        }
    }

    private final Counters counters;
    private long otherItems;
    private long otherBytes;
    private long answeredMessages;
    private long answeredBytes;
    private long messages;
    private long bytes;

    public Confirmations(Counters counters) {
        this.counters = counters;
    }

    /** Any thread. */
    public Tally newTally() {
        return new Tally();
    }

    private long messagesSubmitted() {
        return counters.get(Metric.MESSAGES_SUBMITTED) - otherItems;
    }

    private long bytesSubmitted() {
        return counters.get(Metric.BYTES_SUBMITTED) - otherBytes;
    }

    private long read(Metric confirmed, Metric submitted, Fields frame) {
        long total = frame.next(counters.get(confirmed), counters.get(submitted), "a confirmed count");
        counters.set(confirmed, total);
        return total;
    }

    private void raise(long messageCount, long byteCount) {
        messages = Math.max(messages, messageCount);
        bytes = Math.max(bytes, byteCount);
    }

    public void confirmAll() {
        raise(messagesSubmitted(), bytesSubmitted());
    }

    /** Exact on the loop. Another thread may see it a little late. */
    public Undelivered unconfirmed() {
        return new Undelivered(messagesSubmitted() - messages, bytesSubmitted() - bytes, 0);
    }
}
