package io.farwire.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Makes and compares trees of files. */
final class Trees {
    private Trees() {}

    /** A folder with empty things, odd names, small files, and a file of several messages. */
    static Path awkward(Path folder, int smallFiles) throws IOException {
        Files.createDirectories(folder.resolve("empty folder"));
        Path many = Files.createDirectories(folder.resolve("a/b/many"));
        for (int i = 0; i < smallFiles; i++) {
            random(many.resolve("file" + i), i);
        }
        random(folder.resolve("empty"), 0);
        random(folder.resolve("a/large"), 3 * Records.MAX_MESSAGE_BYTES + 17);
        random(folder.resolve("n".repeat(Records.MAX_NAME_BYTES)), 1);
        // The shell makes these, since the JDK could not in every locale.
        shell(folder, """
                mkdir $'caf\\xc3\\xa9 +%41'
                for name in $'caf\\xc3\\xa9 +%41/\\xe6\\x97\\xa5+%' $'not utf-8 \\xff\\xfe' $'new\\nline' -rf 'a\\b' ...; do
                  echo "$name" >"./$name"
                done
                """);
        return folder;
    }

    static Path random(Path file, int size) throws IOException {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        return Files.write(file, content);
    }

    static void shell(Path folder, String script) {
        Child.run("bash", "-ec", "cd \"$0\"\n" + script, folder.toString());
    }

    static void assertSame(Path expected, Path actual) {
        assertThat(Child.run("diff", "-r", expected.toString(), actual.toString()))
                .isEmpty();
    }

    /** Every path below a folder, hidden ones too, in order. */
    static List<String> list(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.skip(1)
                    .map(path -> folder.relativize(path).toString())
                    .sorted()
                    .toList();
        }
    }

    /** Whether a file is arriving in this very folder. */
    static boolean hasPartial(Path folder) throws IOException {
        try (Stream<Path> paths = Files.list(folder)) {
            return paths.anyMatch(path -> path.toString().endsWith(".part"));
        }
    }
}
