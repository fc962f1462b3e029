package io.farwire.cli.files;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where things land, what is left out, and what a sender cannot make a receiver do. */
class TreeCopyTest {
    @TempDir
    Path temp;

    private Path source;
    private Path into;
    private LocalCopy copy;

    @BeforeEach
    void makeFolders() throws IOException {
        source = Files.createDirectory(temp.resolve("src"));
        into = temp.resolve("in/box");
        copy = new LocalCopy(into);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sub", "sub/", "sub//", "./sub", "sub/../sub", ".", "sub/.", "sub/file", "link"})
    void aPathLandsWhereCpWouldPutIt(String path) throws IOException {
        Trees.shell(source, "mkdir sub ../cp; echo x >sub/file; ln -s sub link; cp -a " + path + " ../cp");
        copy.send(source.resolve(path));
        Trees.shell(temp, "diff -r --no-dereference cp in/box");
    }

    @Test
    void whatDotDotHoldsLandsInTheDestinationItself() throws IOException {
        copy.send(Files.createDirectory(source.resolve("sub")).resolve(".."));
        assertThat(Trees.list(into)).containsExactly("sub");
    }

    @Test
    void twoPathsForOneNameAreRefusedAtOnce() {
        Trees.shell(source, "mkdir a b; touch a/x b/x");
        assertThatThrownBy(() -> copy.send(source.resolve("a/x"), source.resolve("b/x")))
                .hasMessageContaining("same name");
        assertThatThrownBy(() -> copy.send(source.resolve("a/."), source.resolve("b/x")))
                .hasMessageContaining("same name");
    }

    @Test
    void whatCannotBeReadIsNamedAndTheRestArrives() throws IOException {
        // Not even root can read the start of a process's memory.
        Trees.shell(
                source,
                "echo x >good; mkfifo pipe; ln -s nowhere dangling; ln -s . loop; ln -s self self"
                        + "; ln -s /proc/self/mem unreadable");
        copy.followLinks = true;
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(1, 2, 0, 0, 5));
        assertThat(Trees.list(into)).containsExactly("src", "src/good");
        assertThat(String.join("\n", copy.warnings))
                .contains("pipe': It is a device", "dangling': It is a link to nothing", "loop': It is a link back")
                .contains("self': ", "unreadable': ");
    }

    @Test
    void theDestinationIsNotSentIntoItself() throws IOException {
        into = source.resolve("inbox");
        copy = new LocalCopy(into);
        copy.destination = Folder.create(into);
        assertThat(copy.send(source).flawed()).isOne();
        assertThat(Trees.list(into)).containsExactly("src");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileThatKeepsGrowingOrThatShrinksIsLeftOut(boolean grows) throws IOException {
        Path file = Trees.random(source.resolve("restless"), 20_000);
        copy.afterEachRead = () -> grows ? Files.write(file, new byte[8192], APPEND) : Files.write(file, new byte[1]);
        assertThat(copy.send(file)).isEqualTo(new TransferTotals(0, 0, 0, 0, 1));
        assertThat(copy.warnings).singleElement().asString().contains("changed");
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void aFileThatStatesNoSizeIsReadToItsEnd() throws IOException {
        copy.send(Path.of("/proc/version"));
        assertThat(into.resolve("version")).content().startsWith("Linux");
    }

    @Test
    void aFileHasNoNameUntilItIsWholeAndLeavesNothingIfItNeverIs() throws IOException {
        try (TreeStore store = copy.openStore()) {
            new RecordedMessages().begin("half", "x").play(new RecordParser(store));
            assertThat(Trees.list(into)).singleElement().asString().endsWith(".part");
        }
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void ofTwoSendersThatRaceForANameTheFirstToFinishKeepsIt() throws IOException {
        TreeStore slowStore = copy.openStore();
        var slowParser = new RecordParser(slowStore);
        var slow = new RecordedMessages().begin("f", "slow");
        slow.play(slowParser);
        copy.store(new RecordedMessages().file("f", "quick"));
        slow.writer.end();
        slow.play(slowParser);
        slowStore.close();
        assertThat(copy.warnings).singleElement().asString().contains("already exists, and differs");
        assertThat(into.resolve("f")).hasContent("quick");
        assertThat(Trees.list(into)).containsExactly("f");
    }

    @Test
    void aFileThatTakesANameMidwayStaysAndGetsNoLinkAndTheRestArrives() throws IOException {
        Trees.shell(source, "echo ours >a; ln a b; echo later >c");
        copy.afterEachRead = () -> Files.writeString(into.resolve("a"), "theirs");
        assertThat(copy.send(source.resolve("a"), source.resolve("b"), source.resolve("c"))
                        .flawed())
                .isEqualTo(2);
        assertThat(Trees.list(into)).containsExactly("a", "c");
        assertThat(into.resolve("a")).hasContent("theirs");
        assertThat(into.resolve("c")).hasContent("later");
    }

    @Test
    void theSameContentThatTakesANameMidwayGetsTheModeAndTheTime() throws IOException {
        Trees.shell(source, "printf same >a; chmod 600 a; touch -d 2001-02-03 a");
        copy.afterEachRead = () -> Files.writeString(into.resolve("src/a"), "same");
        assertThat(copy.send(source).flawed()).isZero();
        Trees.assertFaithful(source, into.resolve("src"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLinkIsNeverFollowedWhoeverMadeIt(boolean overwrite) throws IOException {
        Trees.shell(source, "echo secret >file; chmod 600 file; touch -d 2001-01-01 file .; cp -a . ../before");
        copy.overwrite = overwrite;
        copy.store(new RecordedMessages().symlink("folder", "../../src").symlink("file", source + "/file"));

        copy.store(new RecordedMessages().hardLink("stolen", "folder", "file"));
        assertThat(copy.warnings).singleElement().asString().contains("cannot be made a hard link: Not a folder");
        copy.store(new RecordedMessages().hardLink("twin", "file"));
        assertThat(into.resolve("twin")).isSymbolicLink();

        Trees.shell(temp, "mkdir -p other/folder; echo x >other/folder/new; echo public >other/file");
        assertThat(copy.send(temp.resolve("other/.")).flawed()).isEqualTo(overwrite ? 0 : 2);
        assertThat(Files.isSymbolicLink(into.resolve("file"))).isNotEqualTo(overwrite);
        Trees.assertFaithful(temp.resolve("before"), source);
    }

    @Test
    void aModeIsNotSetThroughALinkThatTookAFilesPlace() throws IOException {
        Trees.shell(source, "touch file; chmod 600 file; ln -s file link");
        assertThatThrownBy(() -> Libc.changeMode(source.resolve("link"), 0777)).isInstanceOf(IOException.class);
        assertThat(Files.getAttribute(source.resolve("file"), "unix:mode")).isEqualTo(0100600);
    }

    @Test
    void aModeIsNotSetOnAHardLinkThatTookAFilesPlaceAfterItWasCompared() throws IOException {
        Trees.shell(temp, "mkdir -p in/box; echo x | tee in/box/f >outside; chmod 600 outside");
        try (TreeStore store = copy.openStore()) {
            var parser = new RecordParser(store);
            var tape = new RecordedMessages();
            tape.writer.offerFile(new byte[] {'f'}, tape.attributes, 2);
            tape.play(parser);
            Trees.shell(temp, "ln -f outside in/box/f");
            tape.writer.same();
            tape.play(parser);
        }

        assertThat(copy.warnings).singleElement().asString().contains("It has other hard links");
        assertThat(Files.getAttribute(temp.resolve("outside"), "unix:mode")).isEqualTo(0100600);
    }

    @Test
    void aSenderThatIgnoresARefusalReplacesNothing() throws IOException {
        copy.store(new RecordedMessages().file("f", "old"));
        for (String content : List.of("new", "longer")) {
            assertThatThrownBy(() -> copy.store(new RecordedMessages().file("f", content)))
                    .hasMessageContaining("a file that was refused");
        }
        assertThat(into.resolve("f")).hasContent("old");
    }

    @Test
    void aFolderThatIsSwappedForALinkMidwayLeadsNowhereElse() throws IOException {
        try (TreeStore store = copy.openStore()) {
            var parser = new RecordParser(store);
            new RecordedMessages().enter("d").play(parser);
            Trees.shell(into, "mv d moved; ln -s ../../src d");
            new RecordedMessages().file("f", "x").enter("e").play(parser);
        }
        assertThat(source).isEmptyDirectory();
        assertThat(Trees.list(into.resolve("moved"))).containsExactly("e", "f");
    }

    @Test
    void aFileThatDoesNotFitIsRefusedWithTheFiguresBeforeItIsSent() throws IOException {
        long most = temp.toFile().getUsableSpace() / 4 * 3;
        assertThatThrownBy(() -> copy.store(new RecordedMessages().begin("a", 1L << 60, "")))
                .hasMessageMatching(".*'a': it needs 1 EiB, and .*B is free\\..*");
        try (TreeStore first = copy.openStore()) {
            new RecordedMessages().begin("a", most, "").play(new RecordParser(first));
            assertThatThrownBy(() -> copy.store(new RecordedMessages().begin("b", most, "")))
                    .hasMessageContaining("other files that are arriving");
        }
        copy.store(new RecordedMessages().begin("b", most, ""));
        assertThat(into).isEmptyDirectory();
    }
}
