package io.farwire.cli.common;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.farwire.Acceptor.Applicant;
import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.Endpoint;
import io.farwire.FarwireException;
import io.farwire.Handler;
import java.io.IOException;

/** A pair of commands that talk to each other. Each end greets with the pair's name and its protocol's version. */
public enum Service {
    FILES("farwire-files", 2, "send", "receive"),
    BENCH("farwire-bench", 1, "bench", "serve"),
    SELF_TEST("farwire-self-test", 1, "doctor --self-test", "serve");

    /** Starts the line that tells scripts that peers can connect. */
    public static final String LISTENING = "listening on ";

    private final String name;
    private final int version;
    private final String client;
    private final String server;

    Service(String name, int version, String client, String server) {
        this.name = name + "/";
        this.version = version;
        this.client = "'farwire " + client + "'";
        this.server = "'farwire " + server + "'";
    }

    /** What a client of this service greets with. */
    public byte[] greeting() {
        return (name + version + "\n").getBytes(US_ASCII);
    }

    /** Connects to this service, and to nothing else that may listen there. */
    public Connection connect(Endpoint endpoint, Address to, Handler handler) throws IOException, InterruptedException {
        Connection connection;
        try {
            connection = endpoint.connect(to.toString(), handler, greeting());
        } catch (FarwireException e) {
            throw e.code() == FarwireException.Code.REFUSED
                    ? new Failure("Nothing listens on " + to + ". Start " + server + " there, or check the address.")
                    : e;
        }
        if (!matches(connection.greeting())) {
            connection.abort();
            throw new Failure("What listens on " + to + " is not " + server + ". Check the address.");
        }
        return connection;
    }

    /** Refuses an applicant that is not a client of this service. To one that is, it adds {@code note}. */
    public void admit(Applicant applicant, String note) throws FarwireException {
        if (!matches(applicant.greeting())) {
            throw applicant.refuse(refusal(new String(applicant.greeting(), US_ASCII)));
        }
        applicant.answer((new String(greeting(), US_ASCII) + note).getBytes(US_ASCII));
    }

    /** Whether the applicant is a client of this service, of whatever version. */
    public boolean isWantedBy(Applicant applicant) {
        return new String(applicant.greeting(), US_ASCII).startsWith(name);
    }

    /** The note that the server gave to {@link #admit}. */
    public String note(Connection connection) {
        return new String(connection.greeting(), US_ASCII).substring(greeting().length);
    }

    private boolean matches(byte[] greeting) {
        return new String(greeting, US_ASCII).startsWith(new String(greeting(), US_ASCII));
    }

    private String refusal(String greeting) {
        if (greeting.startsWith(name)) {
            return "This " + server + " speaks version " + version
                    + " of its protocol. Use the same release of Farwire at both ends.";
        }
        for (Service other : values()) {
            if (greeting.startsWith(other.name)) {
                return "This is " + server + ". Point " + other.client + " at " + other.server + ".";
            }
        }
        return "This is " + server + ", which serves only " + client + ".";
    }
}
