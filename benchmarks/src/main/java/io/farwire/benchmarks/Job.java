package io.farwire.benchmarks;

import io.farwire.Settings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What one run is to do, as {@code name=value} words. Those that start with {@code farwire.} are settings. */
public record Job(Map<String, String> words) {
    private static final String SETTING = "farwire.";
    private static final String SERVER = "server.";

    public static Job parse(List<String> words) {
        Map<String, String> parsed = new LinkedHashMap<>();
        words.stream().map(word -> word.split("=", 2)).forEach(pair -> parsed.put(pair[0], pair[1]));
        return new Job(parsed);
    }

    static List<Job> parseAll(String jobs) {
        return Stream.of(jobs.split(Pattern.quote(Worker.AND), -1))
                .map(job -> parse(List.of(job.split(" ", -1))))
                .toList();
    }

    public String text(String name) {
        return Objects.requireNonNull(words.get(name), () -> "The job has no " + name);
    }

    public String text(String name, String otherwise) {
        return words.getOrDefault(name, otherwise);
    }

    public int number(String name) {
        return Integer.parseInt(text(name));
    }

    /** The bytes in each message or transfer. */
    public int size() {
        return number("size");
    }

    /** How long to measure. The warm-up, on the same connection, takes half as long. */
    public long nanos() {
        return Duration.ofMillis(number("millis")).toNanos();
    }

    /** The job as its server sees it: a word that starts with {@code server.} replaces the one without. */
    Job ofServer() {
        Map<String, String> own = new LinkedHashMap<>(words);
        words.forEach((name, value) -> {
            if (name.startsWith(SERVER)) {
                own.put(name.substring(SERVER.length()), value);
            }
        });
        return new Job(own);
    }

    public Settings settings() {
        Settings.Builder settings = Settings.builder();
        words.forEach((name, value) -> {
            if (name.startsWith(SETTING)) {
                settings.set(name.substring(SETTING.length()), value);
            }
        });
        return settings.build();
    }
}
