package io.farwire.cli.common;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.PathStats;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.parse.UserText;
import picocli.CommandLine.Option;

/** The {@code --json} option, as a mixin. A command says each result both ways, and one of them is printed. */
public final class Output {
    @Option(names = "--json", description = "Print one JSON object on standard output, and nothing else there.")
    private boolean json;

    /** Prints a line, unless JSON was asked for. */
    public void text(String line) {
        if (!json) {
            Terminal.out(line);
        }
    }

    /** Prints the object, if JSON was asked for. */
    public void json(Json result) {
        if (json) {
            System.out.println(result);
        }
    }

    /** Says which transport a connection got and why, and returns the same as the start of a JSON result. */
    public Json transport(Connection connection) {
        boolean encrypted = connection.security().isEncrypted();
        text("Using %s with %s, %s."
                .formatted(
                        connection.transport(),
                        UserText.address(connection.remoteAddress()),
                        encrypted ? "encrypted" : "not encrypted"));
        for (Fallback fallback : connection.fallbacks()) {
            String line = "Passed over " + fallback;
            text("  " + line);
            // Nobody should measure TCP in the belief that it is RDMA, even from a script.
            if (json && fallback.transport() == Transport.RDMA && connection.transport() == Transport.TCP) {
                Terminal.complain("Using tcp. " + line);
            }
        }
        return new Json()
                .put("transport", connection.transport())
                .put("encrypted", encrypted)
                .put(
                        "fallbacks",
                        connection.fallbacks().stream().map(Output::toJson).toList());
    }

    /** Adds to a result what each path has carried so far. */
    public static Json addPaths(Json result, Connection connection) {
        return result.put(
                "paths", connection.paths().stream().map(Output::toJson).toList());
    }

    private static Json toJson(PathStats path) {
        Json json = new Json().put("transport", path.transport());
        path.device().ifPresent(device -> json.put("device", device));
        return json.put("bytes", path.bytes());
    }

    /** A rate, as results give it. */
    public static long perSecond(long amount, long nanos) {
        return Math.round(amount * 1e9 / Math.max(nanos, 1));
    }

    private static Json toJson(Fallback fallback) {
        return new Json()
                .put("transport", fallback.transport())
                .put("reason", fallback.reason())
                .put("detail", fallback.detail())
                .put("temporary", fallback.isTemporary());
    }
}
