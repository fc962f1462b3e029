package io.farwire.cli.files;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Everything that send and receive do to files, with a {@link RecordedMessages} in place of the connection. */
class TreeCopyTest {
    @TempDir
    Path temp;

    private Path source;
    private Path into;
    private final List<String> warnings = new ArrayList<>();
    private Callable<?> afterEachRead = () -> null;

    @BeforeEach
    void makeFolders() throws IOException {
        source = Files.createDirectory(temp.resolve("src"));
        into = temp.resolve("in/box");
    }

    @Test
    void anAwkwardTreeArrivesAsItIs() throws IOException {
        Trees.awkward(source, 50);
        assertThat(copy(source).files()).isEqualTo(59);
        Trees.assertSame(source, into.resolve("src"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"sub", "sub/", "sub//", "./sub", "sub/../sub", ".", "sub/.", "sub/file", "link"})
    void aPathLandsWhereCpWouldPutIt(String path) throws IOException {
        Trees.shell(source, "mkdir sub ../cp; echo x >sub/file; ln -s sub link; cp -rL " + path + " ../cp");
        copy(source.resolve(path));
        Trees.assertSame(temp.resolve("cp"), into);
    }

    @Test
    void whatDotDotHoldsLandsInTheDestinationItself() throws IOException {
        copy(Files.createDirectory(source.resolve("sub")).resolve(".."));
        assertThat(Trees.list(into)).containsExactly("sub");
    }

    @Test
    void twoPathsForOneNameAreRefusedAtOnce() {
        Trees.shell(source, "mkdir a b; touch a/x b/x");
        assertThatThrownBy(() -> copy(source.resolve("a/x"), source.resolve("b/x")))
                .hasMessageContaining("same name");
        assertThatThrownBy(() -> copy(source.resolve("a/."), source.resolve("b/x")))
                .hasMessageContaining("same name");
    }

    @Test
    void permissionsArriveButSetuidDoesNot() throws IOException {
        Trees.shell(source, "mkdir d; touch d/run d/secret; chmod 4700 d/run; chmod 400 d/secret; chmod 500 d");
        copy(source.resolve("d"));
        assertThat(Files.getPosixFilePermissions(into.resolve("d")))
                .isEqualTo(PosixFilePermissions.fromString("r-x------"));
        assertThat(Files.getAttribute(into.resolve("d/run"), "unix:mode")).isEqualTo(0100700);
        assertThat(Files.getAttribute(into.resolve("d/secret"), "unix:mode")).isEqualTo(0100400);
    }

    @Test
    void whatCannotBeReadIsNamedAndTheRestArrives() throws IOException {
        // Not even root can read the start of a process's memory.
        Trees.shell(
                source,
                "echo x >good; mkfifo pipe; ln -s nowhere dangling; ln -s . loop; ln -s self self"
                        + "; ln -s /proc/self/mem unreadable");
        assertThat(copy(source)).isEqualTo(new TransferTotals(1, 2, 5));
        assertThat(Trees.list(into)).containsExactly("src", "src/good");
        assertThat(String.join("\n", warnings))
                .contains("pipe': It is a device", "dangling': It is a link to nothing", "loop': It is a link back")
                .contains("self': ", "unreadable': ");
    }

    @Test
    void theDestinationIsNotSentIntoItself() throws IOException {
        into = Files.createDirectory(source.resolve("inbox"));
        String destination = Folder.identity(Files.readAttributes(into, BasicFileAttributes.class));
        assertThat(copy(destination, source).skipped()).isOne();
        assertThat(Trees.list(into)).containsExactly("src");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileThatKeepsGrowingOrThatShrinksIsLeftOut(boolean grows) throws IOException {
        Path file = Trees.random(source.resolve("restless"), 20_000);
        afterEachRead = () -> grows ? Files.write(file, new byte[8192], APPEND) : Files.write(file, new byte[1]);
        assertThat(copy(file)).isEqualTo(new TransferTotals(0, 0, 1));
        assertThat(warnings).singleElement().asString().contains("changed");
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void aFileThatStatesNoSizeIsReadToItsEnd() throws IOException {
        copy(Path.of("/proc/version"));
        assertThat(into.resolve("version")).content().startsWith("Linux");
    }

    @Test
    void aFileHasNoNameUntilItIsWholeAndLeavesNothingIfItNeverIs() throws IOException {
        try (TreeStore store = store(false)) {
            new RecordedMessages().begin("half", "x").play(new RecordParser(store));
            assertThat(Trees.list(into)).singleElement().asString().endsWith(".part");
        }
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void anExistingFileIsReplacedOnlyOnRequest() throws IOException {
        store(new RecordedMessages().file("f", "old"), false);
        assertThatThrownBy(() -> store(new RecordedMessages().file("f", "new"), false))
                .hasMessageContaining("--overwrite");
        assertThat(into.resolve("f")).hasContent("old");
        store(new RecordedMessages().file("f", "new"), true);
        assertThat(into.resolve("f")).hasContent("new");
        assertThat(Trees.list(into)).containsExactly("f");
    }

    @Test
    void ofTwoSendersThatRaceForANameTheFirstToFinishKeepsIt() throws IOException {
        TreeStore slowStore = store(false);
        var slowParser = new RecordParser(slowStore);
        var slow = new RecordedMessages().begin("f", "slow");
        slow.play(slowParser);
        store(new RecordedMessages().file("f", "quick"), false);
        slow.writer.end();
        slow.play(slowParser);
        assertThatThrownBy(slowStore::close).hasMessageContaining("already exists");
        assertThat(into.resolve("f")).hasContent("quick");
        assertThat(Trees.list(into)).containsExactly("f");
    }

    @Test
    void aLinkInTheDestinationIsNeverFollowed() throws IOException {
        Trees.shell(Files.createDirectories(into), "ln -s ../../src folder; ln -s ../../src/new file");
        assertThatThrownBy(() -> store(new RecordedMessages().enter("folder").file("f", "x"), true))
                .hasMessageContaining("not a folder");
        assertThatThrownBy(() -> store(new RecordedMessages().file("file", "x"), false))
                .hasMessageContaining("already exists");
        store(new RecordedMessages().file("file", "x"), true);
        assertThat(Files.isSymbolicLink(into.resolve("file"))).isFalse();
        assertThat(source).isEmptyDirectory();
    }

    @Test
    void aFolderThatIsSwappedForALinkMidwayLeadsNowhereElse() throws IOException {
        try (TreeStore store = store(false)) {
            var parser = new RecordParser(store);
            new RecordedMessages().enter("d").play(parser);
            Trees.shell(into, "mv d moved; ln -s ../../src d");
            new RecordedMessages().file("f", "x").enter("e").play(parser);
        }
        assertThat(source).isEmptyDirectory();
        assertThat(Trees.list(into.resolve("moved"))).containsExactly("e", "f");
    }

    private TransferTotals copy(Path... paths) throws IOException {
        return copy("", paths);
    }

    private TransferTotals copy(String destination, Path... paths) throws IOException {
        var tape = new RecordedMessages();
        TransferTotals sent = new TreeReader(tape.writer, new Watcher()).send(new Sources(List.of(paths)), destination);
        try (TreeStore store = store(false)) {
            assertThat(tape.play(new RecordParser(store))).contains(sent);
        }
        return sent;
    }

    private void store(RecordedMessages tape, boolean overwrite) throws IOException {
        try (TreeStore store = store(overwrite)) {
            tape.play(new RecordParser(store));
        }
    }

    private TreeStore store(boolean overwrite) throws IOException {
        return new TreeStore(into, overwrite, Runnable::run);
    }

    private final class Watcher implements TreeReader.Observer {
        @Override
        public void advanced(long bytes) {
            try {
                afterEachRead.call();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }

        @Override
        public void skipped(String complaint) {
            warnings.add(complaint);
        }
    }

    @Test
    void aFileThatDoesNotFitIsRefusedWithTheFiguresBeforeItIsSent(@TempDir Path into) throws IOException {
        long most = into.toFile().getUsableSpace() / 4 * 3;
        try (var first = new TreeStore(into, false, Runnable::run);
                var second = new TreeStore(into, false, Runnable::run)) {
            first.begin(new byte[] {'a'}, 0644);
            assertThatThrownBy(() -> first.expect(1L << 60))
                    .hasMessageMatching(".*'a': it needs 1 EiB, and .*B is free\\..*");
            first.expect(most);
            second.begin(new byte[] {'b'}, 0644);
            assertThatThrownBy(() -> second.expect(most)).hasMessageContaining("other files that are arriving");
            first.abandon();
            second.expect(most);
        }
        assertThat(into).isEmptyDirectory();
    }
}
