package io.farwire.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.status.Document;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatusTextTest {
    @Test
    void aListenerThatCannotAcceptSaysWhyInBothViews() {
        String failure = "Could not accept a connection.";
        Document process = new Document()
                .put(
                        "listeners",
                        List.of(new Document().put("address", "[::1]:7").put("failure", failure)));

        assertThat(StatusText.of(process, true)).anyMatch(line -> line.endsWith(failure));
        assertThat(StatusText.ofAll(List.of(process))).anyMatch(line -> line.endsWith(failure));
    }

    @Test
    void aReasonThatConnectionsShareIsGivenOnce() {
        Document process = new Document()
                .put(
                        "connections",
                        Stream.of("Shared.", "Its own.", "Shared.", "Shared.")
                                .map(reason ->
                                        new Document().put("transport", "tcp").put("plain_socket", reason))
                                .toList());

        assertThat(StatusText.of(process, false))
                .map(String::strip)
                .filteredOn(line -> line.contains("A plain socket"))
                .containsExactly("A plain socket: Its own.", "For 3 of those on TCP: A plain socket: Shared.");
    }
}
