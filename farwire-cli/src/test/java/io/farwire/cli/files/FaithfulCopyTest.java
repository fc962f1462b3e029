package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.farwire.testkit.Child;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a copy keeps, and what a second one does about the first. */
class FaithfulCopyTest {
    private static final int LARGE = 5 * Records.MAX_MESSAGE_BYTES;

    @TempDir
    Path temp;

    private Path source;
    private Path into;
    private Path stored;
    private LocalCopy copy;

    @BeforeEach
    void makeFolders() throws IOException {
        source = Files.createDirectory(temp.resolve("src"));
        into = temp.resolve("in");
        stored = into.resolve("src");
        copy = new LocalCopy(into);
    }

    @Test
    void rsyncFindsNoDifferenceAndASecondRunSendsNothing() throws IOException {
        Trees.withLinksAndHoles(Trees.awkward(source, 2 * Records.MAX_OPEN_OFFERS));
        TransferTotals first = copy.send(source);
        assertThat(copy.warnings).isEmpty();
        Trees.assertFaithful(source, stored);
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(0, 0, 0, first.files(), 0));
        Trees.assertFaithful(source, stored);
    }

    @Test
    void holesStayHolesZerosStayDataAndTimesKeepTheirNanoseconds() throws IOException {
        Trees.shell(source, """
                truncate -s 1000000000001 hollow
                echo first >gap; truncate -s 1T gap; echo last >>gap
                head -c 1M /dev/zero >zeros
                touch -d '2001-02-03 04:05:06.123456789' gap
                """);
        assertThat(copy.send(source).bytes()).isLessThan(2 << 20);
        Trees.shell(
                temp,
                "for f in hollow gap zeros; do diff <(stat -c '%s %b %y' src/$f) <(stat -c '%s %b %y' in/src/$f); done");
        assertThat(copy.send(source).unchanged()).isEqualTo(3);
    }

    @Test
    void followingLinksStoresCopies() throws IOException {
        Trees.shell(source, "mkdir d; echo x >d/f; ln d/f hard; ln -s d/f soft; ln -s d folder");
        copy.followLinks = true;
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(4, 8, 0, 0, 0));
        Trees.shell(temp, "cp -rL --preserve=mode,timestamps src expected");
        Trees.assertFaithful(temp.resolve("expected"), stored);
        assertThat(Files.getAttribute(stored.resolve("hard"), "unix:nlink")).isEqualTo(1);
    }

    @Test
    void setIdBitsAreDroppedAndNamed() throws IOException {
        Trees.shell(source, "touch user group; chmod 4755 user; chmod 2755 group");
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(2, 0, 0, 0, 2));
        assertThat(copy.warnings).hasSize(2).allMatch(warning -> warning.contains("without its set-user-ID"));
        assertThat(Files.getAttribute(stored.resolve("user"), "unix:mode")).isEqualTo(0100755);
        assertThat(Files.getAttribute(stored.resolve("group"), "unix:mode")).isEqualTo(0100755);
    }

    @Test
    void aTimeThatCannotBeStoredIsNamed() throws IOException {
        var tape = new RecordedMessages();
        tape.attributes = new Attributes(0644, Instant.MAX);
        copy.store(tape.file("f", "x"));
        assertThat(copy.warnings)
                .singleElement()
                .asString()
                .contains("Cannot keep the mode or the time of 'f': Its time is");
        assertThat(into.resolve("f")).hasContent("x");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The source, and then how it changes.
            echo old >x   | echo new >y; touch -r x y; mv y x
            echo old >x   | echo longer >x
            echo old >x   | ln -sf elsewhere x
            echo old >x   | rm x; mkdir x; touch x/inner
            ln -s old x   | ln -sfn new x
            ln -s old x   | rm x; echo new >x
            """)
    void whatDiffersIsNamedAndReplacedOnlyOnRequest(String first, String change) throws IOException {
        Trees.shell(source, first);
        copy.send(source);
        Trees.shell(temp, "mkdir before; cp -a in/src/x before");
        Trees.shell(source, change + "; echo more >added");

        assertThat(copy.send(source).flawed()).isOne();
        assertThat(copy.warnings).singleElement().asString().contains("'src/x' ", "--overwrite");
        assertThat(stored.resolve("added")).hasContent("more");
        Trees.shell(temp, "diff --no-dereference before/x in/src/x");

        copy.overwrite = true;
        assertThat(copy.send(source).flawed()).isZero();
        Trees.assertFaithful(source, stored);
    }

    @Test
    void aFolderIsNeverReplaced() throws IOException {
        Trees.shell(temp, "mkdir -p in/src/{file,link}; touch src/file; ln -s file src/link");
        copy.overwrite = true;
        assertThat(copy.send(source).flawed()).isEqualTo(2);
        assertThat(copy.warnings).allMatch(warning -> warning.contains("is a folder"));
    }

    @Test
    void copiesWithTheRightContentGetTheirModesTimesAndLinksWithoutBeingSent() throws IOException {
        Trees.shell(source, "echo x >a; ln a b; chmod 666 a; touch -d 2001-01-01 a .");
        Trees.shell(temp, "mkdir in; cp -r src in");
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(0, 0, 0, 1, 0));
        Trees.assertFaithful(source, stored);
    }

    @Test
    void whatVersionOneLeftIsCompletedAndItsPartialFileIsNotTouched() throws IOException {
        Trees.shell(source, "echo x >file; ln -s file link; echo whole >cut; touch -d 2001-01-01 file");
        Trees.shell(
                temp,
                "mkdir -p in/src; cp -L src/{file,link} in/src; printf wh >in/src/.farwire-9f3c5a7e1b2d4c68.part");
        copy.overwrite = true;

        assertThat(copy.send(source)).isEqualTo(new TransferTotals(1, 6, 0, 1, 0));

        assertThat(stored.resolve(".farwire-9f3c5a7e1b2d4c68.part")).hasContent("wh");
        Trees.shell(stored, "rm .farwire-*.part; touch -r ../../src .");
        Trees.assertFaithful(source, stored);
    }

    @Test
    void aFileThatIsAlsoLinkedFromElsewhereIsNotChangedInPlace() throws IOException {
        Trees.shell(
                temp,
                "mkdir -p in/src; echo x | tee src/f >outside; chmod 600 outside; chmod 666 src/f; ln outside in/src/f");
        assertThat(copy.send(source).flawed()).isOne();
        copy.overwrite = true;
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(1, 2, 0, 0, 0));
        assertThat(Files.getAttribute(temp.resolve("outside"), "unix:mode")).isEqualTo(0100600);
    }

    @Test
    void aHardLinkIsNotMadeToAFileThatWasRefused() throws IOException {
        Trees.shell(temp, "mkdir in; echo new >src/a; ln src/a src/b; echo old >in/a");
        assertThat(copy.send(source.resolve("a"), source.resolve("b")).flawed()).isEqualTo(2);
        assertThat(copy.warnings).anyMatch(warning -> warning.contains("b': It is a hard link to"));
        assertThat(Trees.list(into)).containsExactly("a");
    }

    @Test
    void aFileThatWasCutOffIsResumed() throws IOException {
        long arrived = Files.size(cutOff());
        assertThat(arrived).isBetween(1L, LARGE - 1L);
        TransferTotals totals = copy.send(source);
        assertThat(totals).isEqualTo(new TransferTotals(1, LARGE - arrived, arrived, 0, 0));
        assertThat(totals.describe(1)).contains(", resuming after ");
        Trees.assertFaithful(source, stored);
    }

    @Test
    void aFileThatIsWrittenPastThePageCacheKeepsItsHolesAndIsResumed() throws IOException {
        Trees.random(source.resolve("image"), (int) PartialFile.DIRECT_BYTES + 12_345);
        Trees.shell(
                source,
                "cp image ../part; truncate -s +9M image; head -c 11000000 ../part >>image; truncate -s +5M image");
        copy.messagesUntilCut = 7;
        assertThatThrownBy(() -> copy.send(source)).hasMessage("The connection broke.");
        long arrived = Files.size(stored.resolve(Trees.list(stored).getFirst()));
        assertThat(arrived).isGreaterThan(5 << 20);

        long resumed = copy.send(source).bytes();
        Trees.assertFaithful(source, stored);
        assertThat(arrived + resumed)
                .isEqualTo(new LocalCopy(temp.resolve("other")).send(source).bytes());
        Trees.shell(temp, "(($(stat -c %b in/src/image) * 512 < $(stat -c %s src/image) - 13 * 2**20))");
    }

    @ParameterizedTest
    @CsvSource({"printf wrong 1<>$(echo in/src/.*.part)", "printf wrong 1<>src/large", "truncate -s 1G in/src/.*.part"})
    void aPartialFileThatIsNotTheStartOfTheSourceIsNotUsed(String change) throws IOException {
        cutOff();
        Trees.shell(temp, change);
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(1, LARGE, 0, 0, 0));
        Trees.assertFaithful(source, stored);
    }

    @Test
    void aSmallFileThatAKilledReceiverHadNotNamedIsCleanedUp() throws IOException {
        Trees.shell(temp, "mkdir -p in/src; echo whole >src/small");
        try (var names = new TemporaryNames()) {
            Files.writeString(stored.resolve(names.next("small".getBytes(UTF_8))), "wh");
        }
        copy.send(source);
        Trees.assertFaithful(source, stored);
    }

    @Test
    void aPartialFileIsNotTakenFromATransferThatIsRunning() throws IOException {
        Path file = Trees.random(source.resolve("large"), LARGE);
        try (TreeStore running = new LocalCopy(into).openStore()) {
            new RecordedMessages().begin("large", LARGE, "x").play(new RecordParser(running));
            List<String> partial = Trees.list(into);
            assertThat(copy.send(file).bytes()).isEqualTo(LARGE);
            assertThat(Trees.list(into)).containsAll(partial).hasSize(2);
        }
    }

    @Test
    void aNameLikeAnUnfinishedFilesIsRefused() throws IOException {
        Path partial = cutOff();
        assertThat(new LocalCopy(temp.resolve("other")).send(partial).flawed()).isOne();
        assertThat(temp.resolve("other")).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            *.o        | b b/c b/c/b
            b          | a.o
            b/         | a.o
            c/b        | a.o b b/c b/c/d.o
            /src/b/c   | a.o b
            /b         | a.o b b/c b/c/b b/c/d.o
            {a,d}.o/   | a.o b b/c b/c/b b/c/d.o
            src/**.o   | b b/c b/c/b
            [a-c].?    | b b/c b/c/b b/c/d.o
            [!a].o     | a.o b b/c b/c/b
            {x,?.o}    | b b/c b/c/b
            \\*.o      | a.o b b/c b/c/b b/c/d.o
            b[!a]c     | a.o b b/c b/c/b b/c/d.o
            """)
    void whatIsExcludedIsLeftOutWithNoComplaint(String pattern, String left) throws IOException {
        Trees.shell(source, "mkdir -p b/c; touch a.o b/c/b b/c/d.o");
        copy.exclusions.add(Exclusion.parse(pattern));
        assertThat(copy.send(source).flawed()).isZero();
        assertThat(Trees.list(stored)).containsExactly(left.split(" "));
    }

    @Test
    void aLineBreakInANameDoesNotGetItPastAnExclusion() throws IOException {
        Trees.shell(source, "mkdir -p secret/$'a\\nb'; touch secret/$'c\\rd' secret/$'a\\nb'/e");
        copy.exclusions.add(Exclusion.parse("secret/**"));
        copy.send(source);
        assertThat(Trees.list(stored)).containsExactly("secret");
    }

    @Test
    void aPipeThatIsNamedLikeAPartialFileIsNotOpened() throws IOException {
        Path partial = cutOff();
        Files.delete(partial);
        Child.run("mkfifo", partial.toString());
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(1, LARGE, 0, 0, 0));
        Trees.assertFaithful(source, stored);
    }

    @Test
    void anotherUsersPartialFileIsNotResumed() throws IOException {
        assumeTrue(Libc.effectiveUser() == 0, "Only root can give a file away.");
        Files.setAttribute(cutOff(), "unix:uid", 65534);
        assertThat(copy.send(source)).isEqualTo(new TransferTotals(1, LARGE, 0, 0, 0));
        assertThat(Files.getAttribute(stored.resolve("large"), "unix:uid")).isEqualTo(0);
    }

    @Test
    void aStreamIsNotReadIfItsNameIsTaken() throws IOException {
        Trees.shell(temp, "mkdir in; echo old >in/dump");
        var input = new ByteArrayInputStream(new byte[LARGE]);
        List<Sources.Root> stream = List.of(new Sources.Input(Path.of("dump"), Channels.newChannel(input)));
        assertThat(copy.send(stream).flawed()).isOne();
        assertThat(input.available()).isEqualTo(LARGE);
        copy.overwrite = true;
        assertThat(copy.send(stream)).isEqualTo(new TransferTotals(1, LARGE, 0, 0, 0));
    }

    /** Returns the partial file that is left. */
    private Path cutOff() throws IOException {
        Trees.random(source.resolve("large"), LARGE);
        copy.messagesUntilCut = 3;
        assertThatThrownBy(() -> copy.send(source)).hasMessage("The connection broke.");
        assertThat(Trees.list(stored)).singleElement().asString().endsWith(".part");
        return stored.resolve(Trees.list(stored).getFirst());
    }
}
