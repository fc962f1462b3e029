package io.farwire.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Comparator;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A certificate authority for a test, made with {@code openssl}. Closing it deletes its files. */
public final class Authority implements AutoCloseable {
    /** What it has issued, and its own certificate. */
    public record Identity(Path certificate, Path privateKey, Path ca) {
        /** As {@code name=value}. */
        public String[] settings() {
            return new String[] {"tls.certificate=" + certificate, "tls.private-key=" + privateKey, "tls.ca=" + ca};
        }

        public Identity trusting(Authority other) {
            return new Identity(certificate, privateKey, other.certificate());
        }

        /** Made the way an application would, from a PKCS #12 store. */
        public SSLContext context() {
            Path store = Path.of(certificate + ".p12");
            openssl("pkcs12 -export -passout pass:secret -in %s -inkey %s -out %s", certificate, privateKey, store);
            try (InputStream trusted = Files.newInputStream(ca)) {
                KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
                keys.init(KeyStore.getInstance(store.toFile(), "secret".toCharArray()), "secret".toCharArray());
                KeyStore anchors = KeyStore.getInstance("PKCS12");
                anchors.load(null, null);
                anchors.setCertificateEntry(
                        "ca", CertificateFactory.getInstance("X.509").generateCertificate(trusted));
                TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
                trust.init(anchors);
                SSLContext context = SSLContext.getInstance("TLS");
                context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
                return context;
            } catch (IOException | GeneralSecurityException failure) {
                throw new AssertionError(failure);
            }
        }
    }

    public static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

    private final Path folder;
    private int issued;

    public Authority(String name) {
        try {
            folder = Files.createTempDirectory("authority");
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        openssl(
                "req -x509 -nodes -newkey %s -subj /CN=%s -keyout %s -out %s",
                EC, name, folder.resolve("ca.key"), certificate());
    }

    public Path certificate() {
        return folder.resolve("ca.pem");
    }

    public Identity issue(String host) {
        return issue(host, EC, 30);
    }

    /**
     * Issues a certificate.
     *
     * @param host a name or an IPv4 address
     * @param kind of key, as {@code openssl req -newkey} takes it
     * @param days negative for one that has expired
     */
    public Identity issue(String host, String kind, int days) {
        Path stem = folder.resolve(String.valueOf(++issued));
        String name = (host.matches("[0-9.]+") ? "IP:" : "DNS:") + host;
        openssl(
                "req -new -nodes -newkey %s -subj /CN=node%d -addext subjectAltName=%s -keyout %s.key -out %4$s.csr",
                kind, issued, name, stem);
        openssl(
                "x509 -req -copy_extensions copy -days %d -CA %s -CAkey %s -in %s.csr -out %4$s.pem",
                days, certificate(), folder.resolve("ca.key"), stem);
        return new Identity(Path.of(stem + ".pem"), Path.of(stem + ".key"), certificate());
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on this module's path.
    private static void openssl(String format, Object... values) {
        Child.run(("openssl " + format.formatted(values)).split(" "));
    }

    @Override
    public void close() {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
