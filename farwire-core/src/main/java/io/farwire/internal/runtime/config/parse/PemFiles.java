package io.farwire.internal.runtime.config.parse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.farwire.internal.runtime.log.Log;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A node's certificate, its private key and the authorities that it trusts. No message here shows any part of the key. */
public final class PemFiles {
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);

    private static final Pattern BEGINNING = Pattern.compile("-----BEGIN ");

    /** The store exists only in memory. */
    private static final char[] NO_PASSWORD = {};

    private final Path certificate;
    private final Path privateKey;
    private final Path authorities;

    /** What each pipe among them gave, since it gives it only once. */
    private final Map<Path, byte[]> piped = new HashMap<>();

    public PemFiles(Path certificate, Path privateKey, Path authorities) {
        this.certificate = certificate;
        this.privateKey = privateKey;
        this.authorities = authorities;
    }

    public List<Path> all() {
        return List.of(certificate, privateKey, authorities);
    }

    /**
     * Reads the files as they are now.
     *
     * @throws IllegalArgumentException with the file and the fix
     */
    public SSLContext read() {
        List<Certificate> chain = chain();
        SSLContext context = context(chain);
        // It may be about to become valid, or to be renewed.
        whyNotValid(chain).ifPresent(problem -> Log.warn(problem + " Until then, peers will refuse this node."));
        return context;
    }

    /** As {@link #read()}, but a certificate that no peer would accept does not take the place of one that works. */
    public SSLContext readAgain() {
        List<Certificate> chain = chain();
        whyNotValid(chain).ifPresent(problem -> {
            throw new IllegalArgumentException(problem);
        });
        return context(chain);
    }

    private Optional<String> whyNotValid(List<Certificate> chain) {
        try {
            ((X509Certificate) chain.getFirst()).checkValidity();
            return Optional.empty();
        } catch (CertificateException outOfDate) {
            return Optional.of("The certificate in %s is not valid now (%s). Renew it, or check the clock."
                    .formatted(name(certificate), outOfDate.getMessage()));
        }
    }

    private List<Certificate> chain() {
        return certificates(certificate, "certificate file");
    }

    private SSLContext context(List<Certificate> chain) {
        List<Certificate> trusted = certificates(authorities, "CA file");
        try {
            KeyStore own = emptyStore();
            own.setKeyEntry("own", keyOf(chain.getFirst()), NO_PASSWORD, chain.toArray(Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(own, NO_PASSWORD);

            KeyStore anchors = emptyStore();
            for (Certificate authority : trusted) {
                anchors.setCertificateEntry("ca" + anchors.size(), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(anchors);

            SSLContext context = SSLContext.getInstance("TLSv1.3");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException | IOException refused) {
            throw new IllegalArgumentException(
                    "Cannot use the certificates in %s: %s. Put the node's own first, and each issuer after what it signed."
                            .formatted(name(certificate), refused.getMessage()),
                    refused);
        }
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, NO_PASSWORD);
        return store;
    }

    private List<Certificate> certificates(Path file, String role) {
        List<MatchResult> blocks = blocks(file, role, "CERTIFICATE");
        List<Certificate> all = new ArrayList<>();
        try {
            for (MatchResult block : blocks) {
                all.add(CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(bytesOf(block))));
            }
            return all;
        } catch (GeneralSecurityException | IllegalArgumentException damaged) {
            throw new IllegalArgumentException(
                    "Certificate %d in %s is damaged. Copy the file again.".formatted(all.size() + 1, name(file)),
                    damaged);
        }
    }

    private PrivateKey keyOf(Certificate own) {
        MatchResult block =
                blocks(privateKey, "private key file", "PRIVATE KEY").getFirst();
        if (!block.group(1).equals("PRIVATE KEY")) {
            throw new IllegalArgumentException(
                    "The key in %s is not plain PKCS #8. Convert it with 'openssl pkcs8 -topk8 -nocrypt -in OLD -out NEW'."
                            .formatted(name(privateKey)));
        }
        try {
            PrivateKey key = KeyFactory.getInstance(own.getPublicKey().getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(bytesOf(block)));
            if (areAPair(key, own)) {
                return key;
            }
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            // A key of another kind, or a damaged one, is no match either.
        }
        throw new IllegalArgumentException(
                "The key in %s does not belong to the first certificate in %s. Give the two that were made together."
                        .formatted(name(privateKey), name(certificate)));
    }

    /** A rotation replaces the two files one after the other. */
    private static boolean areAPair(PrivateKey key, Certificate own) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "EC" -> "SHA256withECDSA";
                    case "RSA", "RSASSA-PSS" -> "SHA256withRSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(own.getPublicKey());
        return signature.verify(signed);
    }

    /** At least one. Other text and other blocks are skipped, so one file may hold everything. */
    private List<MatchResult> blocks(Path file, String role, String kind) {
        String text = new String(
                Files.isRegularFile(file)
                        ? SmallFile.read(file, role)
                        : piped.computeIfAbsent(file, _ -> SmallFile.read(file, role)),
                ISO_8859_1);
        List<MatchResult> all = BLOCK.matcher(text).results().toList();
        List<MatchResult> blocks =
                all.stream().filter(block -> block.group(1).endsWith(kind)).toList();
        if (blocks.isEmpty()) {
            throw new IllegalArgumentException(
                    "The %s %s has no whole block from -----BEGIN %s----- to its end. Give a PEM file, saved as ASCII or UTF-8."
                            .formatted(role, name(file), kind));
        }
        if (BEGINNING.matcher(text).results().count() > all.size()) {
            throw new IllegalArgumentException(
                    "The %s %s has a block that is cut short. Copy the file again.".formatted(role, name(file)));
        }
        return blocks;
    }

    private static byte[] bytesOf(MatchResult block) {
        return Base64.getMimeDecoder().decode(block.group(2));
    }

    private static String name(Path file) {
        return UserText.printable(file.toString());
    }
}
