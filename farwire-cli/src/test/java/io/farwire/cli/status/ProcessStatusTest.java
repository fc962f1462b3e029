package io.farwire.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.status.Document;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class ProcessStatusTest {
    private static Document metrics(long millis, long bytes) {
        return new Document().put("clock_nanos", millis * 1_000_000).put("bytes_submitted", bytes);
    }

    private static Document connection(long id, long millis, long bytes) {
        return new Document().put("id", id).put("metrics", metrics(millis, bytes));
    }

    private static Document compare(Document before, Document now) {
        return ProcessStatus.of(1, new TreeMap<>(Map.of("node", now)), Map.of("node", before));
    }

    @Test
    void aRateIsTheChangeBetweenTwoAnswersAndANewConnectionStartsFromNothing() {
        Document process = compare(
                new Document()
                        .put("totals", metrics(1_000, 900))
                        .put("connections", List.of(connection(1, 1_000, 700), connection(2, 1_000, 200))),
                new Document()
                        .put("totals", metrics(1_500, 1_050))
                        .put("connections", List.of(connection(2, 1_500, 300), connection(3, 1_500, 50))));

        assertThat(process.children("connections"))
                .map(connection -> connection.number("sent_bytes_per_s"))
                .containsExactly(200L, 100L);
        assertThat(ProcessStatus.summary(process).number("sent_bytes_per_s")).isEqualTo(300);
    }

    private static Document counters(long timeouts) {
        return new Document()
                .put("mlx5_0/1/local_ack_timeout_err", timeouts)
                .put("mlx5_0/1/np_cnp_sent", 7)
                .put("mlx5_0/1/symbol_error", 0)
                .put("mlx5_0/1/port_rcv_data", 123);
    }

    @Test
    void aCardsCountersAreGroupedAndADriverWithNoneDoesNotPassForHealthy() {
        Document onSiw = new Document()
                .put("paths", List.of(new Document().put("transport", "rdma").put("device", "siw0")));

        Document process = compare(
                new Document().put("port_counters", counters(10)),
                new Document().put("port_counters", counters(12)).put("connections", List.of(onSiw)));

        assertThat(StatusText.of(process, false))
                .containsSequence(
                        "Card mlx5_0 port 1, for all processes",
                        "  Retransmissions  local_ack_timeout_err 12 (+2)",
                        "  Congestion       np_cnp_sent 7",
                        "  Errors           none",
                        "",
                        "Card siw0, for all processes",
                        "  Retransmissions  not counted by this driver");
    }
}
