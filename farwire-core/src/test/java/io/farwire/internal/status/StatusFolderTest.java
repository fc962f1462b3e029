package io.farwire.internal.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.internal.runtime.stats.History;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusFolderTest {
    @TempDir
    Path tmp;

    private ProcessIdentity self;
    private StatusFolder folder;
    private Path path;

    @BeforeEach
    void name() throws IOException {
        self = ProcessIdentity.of("self");
        folder = new StatusFolder(tmp, self.user());
        path = tmp.resolve("farwire-" + self.user());
    }

    /** Leaves a socket on which nothing listens. */
    private static Path abandon(StatusFolder folder, ProcessIdentity owner) throws IOException {
        try (var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            return folder.bind(listener, owner);
        }
    }

    private static StatusServer serve(Path tmp) {
        return StatusServer.tryStart(new Inventory(() -> null, Map::of, List::of, new History()), tmp);
    }

    @Test
    void aServerDoesWithoutAFolderThatItCannotMake() throws IOException {
        assertThat(serve(tmp.resolve("missing"))).isNull();
        assertThat(serve(Files.createFile(tmp.resolve("file")))).isNull();
    }

    @Test
    void aNameIsUsedAgainAndASecondCloseLeavesItToItsNewOwner() throws IOException {
        StatusServer first = serve(tmp);
        try (var _ = serve(tmp)) {
            List<Path> names = folder.socketsOf(self);
            first.close();
            try (var _ = serve(tmp)) {
                first.close();

                assertThat(folder.socketsOf(self)).hasSize(2).isEqualTo(names);
            }
        }
        assertThat(path).isEmptyDirectory();
    }

    @Test
    void onlyItsUserCanEnterIt() throws IOException {
        assertThat(abandon(folder, self)).hasParentRaw(path);

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                .isEqualTo("rwx------");
    }

    @Test
    void oneThatOthersCanEnterIsNotUsed() throws IOException {
        Files.setPosixFilePermissions(Files.createDirectory(path), PosixFilePermissions.fromString("rwx-----x"));

        assertRefused(folder);
    }

    @Test
    void aLinkInItsPlaceIsNotFollowed() throws IOException {
        Files.createSymbolicLink(path, Files.createTempDirectory(tmp, "private"));

        assertRefused(folder);
    }

    @Test
    void oneThatAnotherUserHasMadeIsNotUsed() {
        assertRefused(new StatusFolder(tmp, self.user() + 1));
    }

    private void assertRefused(StatusFolder unsafe) {
        assertThatThrownBy(() -> abandon(unsafe, self)).hasMessageContaining("only its user can enter");
        assertThatThrownBy(() -> unsafe.socketsOf(self)).hasMessageContaining("only its user can enter");
    }

    @Test
    void aSweepRemovesOnlyTheSocketsOfProcessesThatHaveEnded() throws IOException {
        Path notYetListening = abandon(folder, self);
        abandon(folder, new ProcessIdentity(self.user(), ProcessHandle.current().pid() + "-1"));
        Path noSocket = Files.createFile(path.resolve("0-2-ab"));
        Path ofAnotherContainer;

        try (var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            ofAnotherContainer = folder.bind(listener, new ProcessIdentity(self.user(), "0-1"));
            folder.sweep();
        }

        assertThat(path.toFile().listFiles())
                .containsExactlyInAnyOrder(notYetListening.toFile(), ofAnotherContainer.toFile(), noSocket.toFile());
        assertThat(folder.socketsOf(self)).containsExactly(notYetListening);
    }
}
