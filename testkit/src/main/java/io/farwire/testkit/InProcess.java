package io.farwire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.Callable;

/** What a program did in the test's own JVM. In an emulated guest, a {@link Child} would take half a minute more. */
public record InProcess(int status, String stdout, String stderr) {
    /** Runs a program that returns its exit status, and captures what any thread prints meanwhile. */
    public static InProcess run(Callable<Integer> program) throws Exception {
        PrintStream out = System.out;
        PrintStream err = System.err;
        var stdout = new ByteArrayOutputStream();
        var stderr = new ByteArrayOutputStream();
        System.setOut(new PrintStream(stdout, true, UTF_8));
        System.setErr(new PrintStream(stderr, true, UTF_8));
        try {
            return new InProcess(program.call(), stdout.toString(UTF_8), stderr.toString(UTF_8));
        } finally {
            System.setOut(out);
            System.setErr(err);
        }
    }

    /** Fails the test unless the program ended with this status. */
    public InProcess withStatus(int expected) {
        if (status != expected) {
            throw new AssertionError("Expected the status " + expected + " from " + this);
        }
        return this;
    }
}
