package io.farwire.internal.runtime.config.parse;

import io.farwire.internal.runtime.log.Log;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/**
 * What some files say now. They are looked at for each use, so a change needs no thread to notice it. While they cannot be used, as in the
 * middle of a rotation, what they last said stays in force. Any thread that may block can use it.
 */
public final class Reloading<T> implements Supplier<T> {
    private final List<Path> files;
    private final Supplier<T> reader;
    private List<ByteBuffer> contents;
    private T value;
    private String problem = "";

    private Reloading(List<Path> files, Supplier<T> first, Supplier<T> reader) {
        this.files = files;
        this.reader = reader;
        try {
            // Before they are parsed, so that a change in between is not missed.
            contents = read(files);
        } catch (IllegalArgumentException _) {
            // The first reader knows the file's role, and says it better.
            contents = List.of();
        }
        value = first.get();
    }

    /**
     * A pipe among the files is not watched, since it can be read only once.
     *
     * @param first parses them now, and what it throws is thrown
     * @param reader parses them after each change
     */
    public static <T> Supplier<T> of(List<Path> files, Supplier<T> first, Supplier<T> reader) {
        return new Reloading<>(files.stream().filter(Files::isRegularFile).toList(), first, reader);
    }

    private static List<ByteBuffer> read(List<Path> files) {
        return files.stream()
                .map(file -> ByteBuffer.wrap(SmallFile.read(file, "file")))
                .toList();
    }

    @Override
    public synchronized T get() {
        try {
            List<ByteBuffer> now = read(files);
            if (!now.equals(contents)) {
                value = reader.get();
                contents = now;
            }
            problem = "";
        } catch (IllegalArgumentException unusable) {
            if (!problem.equals(unusable.getMessage())) {
                problem = String.valueOf(unusable.getMessage());
                Log.warn(problem + " Until then, what was last read stays in use.");
            }
        }
        return value;
    }
}
