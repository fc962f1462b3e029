package io.farwire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The bytes of one conversation in a released wire version, from {@code testkit/recordings}, whose README has the
 * notation. It stands between two real ends: what one writes must be what is recorded, and the other is given the
 * recorded bytes. Differences fail the test at {@link #close()}, since an event loop would swallow them.
 */
public final class Recording implements AutoCloseable {
    private static final Pattern TOKEN = Pattern.compile(
            "\"(?<text>[^\"]*)\"|(?<hex>(?:\\p{XDigit}{2})+|\\?\\?)(?:\\*(?<times>\\d+))?(?!\\S)|(?<other>\\S+)");
    private static final Pattern RUN = Pattern.compile("(\\p{XDigit}{2} )\\1{15,}+");

    private final String name;
    private final List<Entry> unplayed = new ArrayList<>();
    private final List<String> differences = new ArrayList<>();

    /** Reads {@code NAME.txt}. */
    public Recording(String name) {
        this.name = name;
        try {
            Files.readString(Project.root().resolve("testkit/recordings/" + name + ".txt"))
                    .replaceAll("(?m)^ *#.*\n", "")
                    .replaceAll("\n +", " ")
                    .lines()
                    .filter(line -> !line.isBlank())
                    .forEach(line -> unplayed.add(new Entry(line)));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    /** The bytes that are still to be played, whoever says them. */
    public List<byte[]> unplayed() {
        return unplayed.stream().map(entry -> entry.bytes.clone()).toList();
    }

    /** Checks what {@code speaker} has just written against its next entry, and returns what its peer is to read. */
    public synchronized byte[] pass(String speaker, byte[] written) {
        Optional<Entry> next =
                unplayed.stream().filter(entry -> entry.speaker.equals(speaker)).findFirst();
        next.ifPresent(unplayed::remove);
        return next.flatMap(entry -> entry.replay(written)).orElseGet(() -> {
            differences.add("recorded: " + next.map(entry -> entry.line).orElse("nothing more"));
            differences.add("written:  " + speaker + " " + hex(written));
            return written;
        });
    }

    /** The next entry of a speaker that the test plays itself. */
    public synchronized byte[] play(String speaker) {
        Entry next = unplayed.stream()
                .filter(entry -> entry.speaker.equals(speaker))
                .findFirst()
                .orElseThrow();
        unplayed.remove(next);
        return next.bytes.clone();
    }

    @Override
    public synchronized void close() {
        unplayed.forEach(entry -> differences.add("never written: " + entry.line));
        if (!differences.isEmpty()) {
            throw new AssertionError("The wire differs from " + name + ".txt:\n" + String.join("\n", differences));
        }
    }

    private static String hex(byte[] bytes) {
        return RUN.matcher(HexFormat.of().withSuffix(" ").formatHex(bytes))
                .replaceAll(run -> run.group(1).strip() + "*" + run.group().length() / 3 + " ");
    }

    private static final class Entry {
        final String line;
        final String speaker;
        final byte[] bytes;
        private final BitSet varying = new BitSet();
        private int proseStart = -1;

        Entry(String line) {
            this.line = line;
            String[] parts = line.split(" +", 3);
            speaker = parts[0];
            var out = new ByteArrayOutputStream();
            for (Matcher token = TOKEN.matcher(parts[2]); token.find(); ) {
                append(token, out);
            }
            bytes = out.toByteArray();
        }

        private void append(Matcher token, ByteArrayOutputStream out) {
            if (token.group("text") != null) {
                out.writeBytes(token.group("text").getBytes(UTF_8));
            } else if (token.group("hex") != null) {
                int start = out.size();
                int times = token.group("times") == null ? 1 : Integer.parseInt(token.group("times"));
                out.writeBytes(HexFormat.of()
                        .parseHex(token.group("hex").replace('?', '0').repeat(times)));
                varying.set(start, out.size(), token.group("hex").equals("??"));
            } else if (token.group().equals("~")) {
                proseStart = out.size();
            } else {
                throw new IllegalArgumentException("Cannot read " + token.group() + " in: " + line);
            }
        }

        /** The recorded bytes, with the varying ones as they were written; empty if the two differ. */
        Optional<byte[]> replay(byte[] written) {
            int compared = proseStart < 0 ? bytes.length : proseStart;
            if (proseStart < 0 ? written.length != compared : written.length < compared) {
                return Optional.empty();
            }
            byte[] replayed = bytes.clone();
            varying.stream().forEach(index -> replayed[index] = written[index]);
            return Optional.of(replayed).filter(_ -> Arrays.equals(replayed, 0, compared, written, 0, compared));
        }
    }
}
