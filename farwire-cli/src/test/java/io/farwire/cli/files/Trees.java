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

    /** Adds what a plain copy would lose. */
    static Path withLinksAndHoles(Path folder) {
        shell(folder, """
                mkdir -p links/read-only shared
                echo x >links/read-only/file; ln links/read-only/file hard; ln hard $'shared/hard \\xff'
                ln -s read-only//file links/relative; ln -s read-only/ links/folder; ln -s "$PWD/hard" links/absolute
                ln -s $'../../nowhere \\xfe\\n' links/dangling; ln -s loop links/loop; ln -P links/relative links/twin
                echo first >sparse; truncate -s 9M sparse; echo middle >>sparse; truncate -s 20000001 sparse
                chmod 444 hard; chmod 666 sparse; chmod 3777 shared
                touch -d '1960-01-01 00:00:00.5' hard; touch -h -d 2002-02-02 links/* links sparse
                chmod 555 links/read-only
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

    /** With {@code --delete}, rsync also reports what only the copy has. */
    static void assertFaithful(Path expected, Path actual) {
        assertThat(Child.run("rsync", "-aHSnci", "--delete", expected + "/", actual + "/"))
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
