package io.farwire.benchmarks;

import java.util.Map;
import java.util.function.Consumer;

/** The two ends of a benchmark in Java. Each runs in a JVM of its own, which makes an instance for every run. */
public interface Program {
    /** Serves one client, and returns when that has gone. */
    void serve(Job job, Consumer<String> onListening) throws Exception;

    Map<Figure, Double> measure(Job job, String address) throws Exception;
}
