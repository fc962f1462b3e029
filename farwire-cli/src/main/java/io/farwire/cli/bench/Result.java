package io.farwire.cli.bench;

import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;
import org.HdrHistogram.Histogram;

/** What a benchmark measured. {@code times} is empty unless single operations were timed. */
record Result(Plan plan, long count, long nanos, Histogram times) {
    long bytes() {
        return count * plan.size();
    }

    long messagesPerSecond() {
        return Output.perSecond(count, nanos);
    }

    long bytesPerSecond() {
        return Output.perSecond(bytes(), nanos);
    }

    boolean hasTimes() {
        return times.getTotalCount() > 0;
    }

    Json addTo(Json result) {
        result.put("benchmark", plan.kind())
                .put("size", plan.size())
                .put("count", count)
                .put("bytes", bytes())
                .put("messages_per_s", messagesPerSecond())
                .put("bytes_per_s", bytesPerSecond());
        return hasTimes() ? addTimesTo(result) : result;
    }

    Json addTimesTo(Json result) {
        return result.put("p50_ns", times.getValueAtPercentile(50)).put("p99_ns", times.getValueAtPercentile(99));
    }

    String describeRate() {
        return "%s a second, %s/s"
                .formatted(Terminal.count(messagesPerSecond()), Terminal.size((double) bytesPerSecond()));
    }

    String describeTimes() {
        return "median %s, 99th percentile %s"
                .formatted(
                        Terminal.time(times.getValueAtPercentile(50)), Terminal.time(times.getValueAtPercentile(99)));
    }
}
