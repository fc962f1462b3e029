package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.contract.Contract;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Authority;
import io.farwire.testkit.Authority.Identity;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Certificates, and the rotation of certificates and keys. */
class CredentialsTest extends Contract {
    private static final String HOST = "127.0.0.1";

    @AutoClose
    private final Authority authority = new Authority("ours");

    @AutoClose
    private final Authority stranger = new Authority("theirs");

    @TempDir
    Path folder;

    @BeforeEach
    void overTcp() {
        testTransport = TestTransport.TCP;
    }

    private static String subject(List<X509Certificate> chain) {
        return chain.getFirst().getSubjectX500Principal().getName();
    }

    @ParameterizedTest
    @ValueSource(strings = {Authority.EC, "rsa:2048", "ed25519"})
    void theAcceptorAndBothEndsSeeWhoThePeerIs(String kind) throws Exception {
        serverNode = node(authority.issue("localhost", kind, 1).settings());
        clientNode = closing(Node.open(Settings.builder()
                .sslContext(authority.issue("client").context())
                .build()));
        CompletableFuture<String> applicant = new CompletableFuture<>();
        Listener listener = listen(peer -> {
            applicant.complete(subject(peer.certificates()));
            return Handler.blocking();
        });

        Pair pair = new Pair(
                checked(clientNode.connect(
                        "tcp://localhost:" + listener.address().port())),
                checked(listener.accept(DEADLINE)));

        assertLives(pair);
        assertThat(applicant).isCompletedWithValue("CN=node2");
        assertThat(subject(pair.server().security().peerCertificates())).isEqualTo("CN=node2");
        assertThat(subject(pair.client().security().peerCertificates())).isEqualTo("CN=node1");
        assertThat(pair.client().security().isEncrypted()).isTrue();
    }

    @Test
    void aListenersCertificateIsRefusedWithItsCause() throws Exception {
        String[] client = authority.issue("client").settings();

        assertRefused(authority.issue(HOST, Authority.EC, -1).settings(), client, "listener's certificate has expired");
        assertThat(warnings.next()).contains("is not valid now", "peers will refuse this node");
        assertRefused(
                stranger.issue(HOST).trusting(authority).settings(), client, "listener's certificate is not trusted");
        assertRefused(authority.issue("elsewhere.example").settings(), client, "not for the host name " + HOST);
        assertRefused(authority.issue("192.0.2.9").settings(), client, "not for the host name " + HOST);
    }

    @Test
    void aClientsCertificateIsRefusedWithItsCauseAtBothEnds() throws Exception {
        String[] server = authority.issue(HOST).settings();
        Identity expired = authority.issue("client", Authority.EC, -1);

        assertRefused(server, expired.settings(), "connecting end's certificate has expired");
        assertThat(warnings.next()).contains("is not valid now");
        assertThat(warnings.next()).contains("Refused", "certificate has expired");
        try (Authority namesake = new Authority("ours")) {
            Map<String[], String> causes = Map.of(
                    stranger.issue("client").trusting(authority).settings(),
                    "connecting end's certificate is not trusted",
                    namesake.issue("client").trusting(authority).settings(),
                    "connecting end's certificate is not trusted",
                    new String[] {keyFile("the-key-of-this-year")},
                    "requires a certificate",
                    new String[0],
                    "requires a certificate");
            for (Map.Entry<String[], String> cause : causes.entrySet()) {
                assertRefused(server, cause.getKey(), cause.getValue());
                assertThat(warnings.next()).contains("Refused", cause.getValue());
            }
        }
    }

    private void assertRefused(String[] server, String[] client, String cause) throws Exception {
        serverNode = node(server);
        Listener listener = listen(_ -> {
            throw new AssertionError("The acceptor was asked.");
        });
        Node node = node(client);
        assertThat(assertFails(() -> node.connect(listener.address()), Code.AUTHENTICATION))
                .hasMessageContaining(cause);
    }

    @Test
    void aMistakeInTheFilesIsNamedWithItsFix() throws IOException {
        Identity one = authority.issue(HOST);
        Path traditional = folder.resolve("old.key");
        Child.run("openssl", "ec", "-in", one.privateKey().toString(), "-out", traditional.toString());

        assertBad(
                "does not belong to",
                new Identity(one.certificate(), authority.issue(HOST).privateKey(), one.ca()).settings());
        assertBad("openssl pkcs8 -topk8", new Identity(one.certificate(), traditional, one.ca()).settings());
        assertBad("BEGIN CERTIFICATE", new Identity(one.privateKey(), one.certificate(), one.ca()).settings());
        assertBad("Set tls.private-key and tls.ca too", one.settings()[0]);
        assertBad(
                "both a shared key and a certificate",
                one.settings()[0],
                one.settings()[1],
                one.settings()[2],
                keyFile("the-key-of-this-year"));
    }

    private void assertBad(String message, String... settings) {
        assertThatIllegalArgumentException().isThrownBy(() -> node(settings)).withMessageContaining(message);
    }

    @Test
    void oneFileFromWindowsWithTextBetweenItsBlocksServesForAll() throws Exception {
        Identity one = authority.issue(HOST);
        String text = "\uFEFFBag Attributes\n" + Files.readString(one.privateKey()) + "subject=node\n"
                + Files.readString(one.certificate()) + Files.readString(one.ca());
        Path all = Files.writeString(folder.resolve("all.pem"), text.replace("\n", " \r\n"));
        configure(new Identity(all, all, all).settings());

        assertLives(pair());
    }

    @Test
    void aKeyIsRotatedUnderLoad() throws Throwable {
        Path ofServer = Files.writeString(folder.resolve("server"), "the-key-of-last-year\n");
        Path ofClient = Files.copy(ofServer, folder.resolve("client"));
        List<Executable> steps = new ArrayList<>();
        for (String keys : List.of("the-key-of-last-year\nthe-key-of-this-year\n", "the-key-of-this-year\n")) {
            steps.add(() -> replace(ofServer, keys));
            steps.add(() -> replace(ofClient, keys));
        }

        Listener listener =
                rotateUnderLoad(new String[] {"key-file=" + ofServer}, new String[] {"key-file=" + ofClient}, steps);

        assertFails(() -> node(keyFile("the-key-of-last-year")).connect(listener.address()), Code.AUTHENTICATION);
        assertThat(warnings.next()).startsWith("Refused");
    }

    @Test
    void certificatesAndTheirAuthorityAreRotatedUnderLoad() throws Throwable {
        Identity server = authority.issue(HOST);
        Identity client = authority.issue("client");
        String[] outdated = authority.issue("client").settings();
        String newCa = Files.readString(stranger.certificate());
        List<Executable> steps =
                new ArrayList<>(List.of(() -> replace(server.ca(), Files.readString(server.ca()) + newCa)));
        for (Identity end : List.of(server, client)) {
            Identity next = stranger.issue(HOST);
            steps.add(() -> replace(end.certificate(), Files.readString(next.certificate())));
            steps.add(() -> replace(end.privateKey(), Files.readString(next.privateKey())));
        }
        steps.add(() -> replace(server.ca(), newCa));

        Listener listener = rotateUnderLoad(server.settings(), client.settings(), steps);

        assertThat(warnings.take())
                .hasSize(2)
                .allMatch(line -> line.contains("does not belong") && line.contains("stays in use"));
        assertThat(assertFails(() -> node(outdated).connect(listener.address()), Code.AUTHENTICATION))
                .hasMessageContaining("is not trusted");
        assertThat(warnings.next()).startsWith("Refused");
    }

    /** One connection is busy throughout, and after each step a new one makes a request. */
    private Listener rotateUnderLoad(String[] server, String[] client, List<Executable> steps) throws Throwable {
        serverNode = node(server);
        clientNode = node(client);
        Listener listener = listen(CheckedMix.serve(serverNode));
        CheckedMix mix = new CheckedMix(clientNode);
        mix.start(connect(listener, mix.handler()));
        for (Executable step : steps) {
            step.execute();
            connect(listener, Handler.blocking()).request(new byte[8], DEADLINE).close();
            Await.until("the load to go on", mix.hasMovedOn()::getAsBoolean);
        }
        Await.until("the load to end", mix.stop()::getAsBoolean);
        return listener;
    }

    @Test
    void aKeyFileThatIsEmptyOrGoneLeavesTheLastKeysInForceAndIsLoggedOnce() throws Exception {
        serverNode = node(keyFile("the-key-of-this-year"));
        clientNode = closing(Node.open(Settings.builder()
                .key("the-key-of-this-year".getBytes(StandardCharsets.UTF_8))
                .build()));
        Files.writeString(folder.resolve("key"), "");
        assertLives(pair());
        assertLives(pair());
        Files.delete(folder.resolve("key"));
        assertLives(pair());

        assertThat(warnings.take())
                .satisfiesExactly(
                        empty -> assertThat(empty).contains("holds no key"),
                        gone -> assertThat(gone).contains("no such file"));
    }

    @Test
    void besideAPipedKeyTheOtherFilesAreStillReloaded() throws Exception {
        Identity server = authority.issue(HOST);
        Path pipe = folder.resolve("pipe");
        Child.run("mkfifo", pipe.toString());
        try (Child _ = Child.start(List.of("cp", server.privateKey().toString(), pipe.toString()))) {
            serverNode = node(
                    new Identity(server.certificate(), pipe, Files.copy(server.ca(), folder.resolve("ca"))).settings());
        }
        clientNode = node(authority.issue("client").settings());
        assertLives(pair());

        replace(folder.resolve("ca"), Files.readString(stranger.certificate()));

        assertThat(assertFails(
                        () -> clientNode.connect(listen(_ -> Handler.blocking()).address()), Code.AUTHENTICATION))
                .hasMessageContaining("is not trusted");
        assertThat(warnings.next()).startsWith("Refused");
    }

    @Test
    void anExpiredCertificateOrABundleThatIsCutShortReplacesNothing() throws Exception {
        Identity server = authority.issue(HOST);
        Path bundle = Files.copy(server.ca(), folder.resolve("ca"));
        serverNode = node(new Identity(server.certificate(), server.privateKey(), bundle).settings());
        clientNode = node(authority.issue("client").settings());

        replace(
                bundle,
                Files.readString(stranger.certificate())
                        + Files.readString(server.ca()).substring(0, 100));
        assertLives(pair());
        Identity expired = authority.issue(HOST, Authority.EC, -1);
        replace(bundle, Files.readString(server.ca()));
        replace(server.certificate(), Files.readString(expired.certificate()));
        replace(server.privateKey(), Files.readString(expired.privateKey()));
        assertLives(pair());

        assertThat(warnings.take())
                .satisfiesExactly(
                        cut -> assertThat(cut).contains("cut short"),
                        old -> assertThat(old).contains("is not valid now"));
    }

    private void replace(Path file, String content) throws IOException {
        Files.move(Files.writeString(folder.resolve("next"), content), file, StandardCopyOption.REPLACE_EXISTING);
    }

    private String keyFile(String key) throws IOException {
        return "key-file=" + Files.writeString(folder.resolve("key"), key);
    }
}
