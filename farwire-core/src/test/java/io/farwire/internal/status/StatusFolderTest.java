package io.farwire.internal.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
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

    private static ServerSocketChannel listen(Path socket) throws IOException {
        return ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
    }

    @Test
    void onlyItsUserCanEnterIt() throws IOException {
        assertThat(folder.newSocket(self)).hasParentRaw(path);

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
        assertThatThrownBy(() -> unsafe.newSocket(self)).hasMessageContaining("only its user can enter");
        assertThatThrownBy(() -> unsafe.socketsOf(self)).hasMessageContaining("only its user can enter");
    }

    @Test
    void aSweepRemovesOnlyTheSocketsOfProcessesThatHaveEnded() throws IOException {
        Path notYetListening = folder.newSocket(self);
        Path ofAnEarlierOwnerOfThePid = folder.newSocket(
                new ProcessIdentity(self.user(), ProcessHandle.current().pid() + "-1"));
        Path ofAnotherContainer = folder.newSocket(new ProcessIdentity(self.user(), "0-1"));
        Path noSocket = Files.createFile(path.resolve("0-2-ab"));
        listen(notYetListening).close();
        listen(ofAnEarlierOwnerOfThePid).close();

        try (var _ = listen(ofAnotherContainer)) {
            folder.sweep();
        }

        assertThat(path.toFile().listFiles())
                .containsExactlyInAnyOrder(notYetListening.toFile(), ofAnotherContainer.toFile(), noSocket.toFile());
        assertThat(folder.socketsOf(self)).containsExactly(notYetListening);
    }
}
