package io.farwire.internal.handshake.auth;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.failure.Failures;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SignatureException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * Proves certificates, by a mutual TLS 1.3 handshake. The secret comes from its exporter, and TLS itself carries no data.
 *
 * <p>A TLS client finishes before the server has judged its certificate. So the server's last message is more of the exporter's output,
 * which also shows that both ends saw the same prologue.
 */
public final class TlsExchange implements KeyExchange {
    private static final String EXPORTER_LABEL = "EXPORTER-farwire";
    private static final int CONFIRMATION_BYTES = 32;

    private final Supplier<SSLContext> contexts;
    private final byte[] prologue;
    private final @Nullable String serverName;
    private @Nullable SSLEngine engine;
    private @Nullable Result unconfirmed;
    private byte[] confirmation = {};
    private @Nullable Result result;

    /** @param serverName for a client, the host that the listener's certificate must name. Null for a server */
    public TlsExchange(Supplier<SSLContext> contexts, byte[] prologue, @Nullable String serverName) {
        this.contexts = contexts;
        this.prologue = prologue;
        this.serverName = serverName;
    }

    @Override
    public byte[] advance(byte[] received) throws FarwireException {
        if (unconfirmed != null) {
            if (!MessageDigest.isEqual(received, confirmation)) {
                throw Failures.undelivered(
                        FarwireException.Code.AUTHENTICATION, "The handshake was changed on its way.");
            }
            result = unconfirmed;
            return new byte[0];
        }
        try {
            SSLEngine tls = engine != null ? engine : begin();
            engine = tls;
            byte[] answer = run(tls, ByteBuffer.wrap(received));
            if (tls.getHandshakeStatus() != SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING) {
                return answer;
            }
            unconfirmed = export((ExtendedSSLSession) tls.getSession());
            if (serverName != null) {
                return answer;
            }
            // What the engine has left to say is a session ticket, which would let a later connect skip the
            // certificates.
            result = unconfirmed;
            return confirmation;
        } catch (SSLException | CertificateException refused) {
            throw new FarwireException(FarwireException.Code.AUTHENTICATION, explain(refused), refused, true, null);
        }
    }

    /** Twice a long chain of certificates. A listener also names every authority that it trusts. */
    @Override
    public int mostBytesFromPeer() {
        return (serverName == null ? 16 : 64) * 1024;
    }

    private SSLEngine begin() throws SSLException {
        SSLEngine tls = contexts.get().createSSLEngine(serverName, -1);
        tls.setUseClientMode(serverName != null);
        SSLParameters parameters = tls.getSSLParameters();
        parameters.setProtocols(new String[] {"TLSv1.3"});
        if (serverName != null) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
        } else {
            parameters.setNeedClientAuth(true);
        }
        tls.setSSLParameters(parameters);
        tls.beginHandshake();
        return tls;
    }

    /** Goes on until the engine needs the peer's next message, or has finished. */
    private static byte[] run(SSLEngine tls, ByteBuffer input) throws SSLException {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        ByteBuffer packet = ByteBuffer.allocate(tls.getSession().getPacketBufferSize());
        while (true) {
            switch (tls.getHandshakeStatus()) {
                case NEED_TASK -> tls.getDelegatedTask().run();
                case NEED_WRAP -> {
                    check(tls.wrap(ByteBuffer.allocate(0), packet.clear()));
                    output.write(packet.array(), 0, packet.position());
                }
                case NEED_UNWRAP -> {
                    if (!input.hasRemaining()) {
                        return output.toByteArray();
                    }
                    check(tls.unwrap(input, packet.clear()));
                }
                default -> {
                    return output.toByteArray();
                }
            }
        }
    }

    private static void check(SSLEngineResult step) throws SSLException {
        if (step.getStatus() != SSLEngineResult.Status.OK) {
            throw new SSLException("A message was cut short, or closed the session");
        }
    }

    private Result export(ExtendedSSLSession session) throws SSLException, CertificateException {
        List<X509Certificate> chain = Stream.of(session.getPeerCertificates())
                .map(X509Certificate.class::cast)
                .toList();
        // The JDK does not look at the dates of a certificate that is itself trusted.
        chain.getFirst().checkValidity();
        byte[] exported = session.exportKeyingMaterialData(EXPORTER_LABEL, prologue, SECRET_BYTES + CONFIRMATION_BYTES);
        confirmation = Arrays.copyOfRange(exported, SECRET_BYTES, exported.length);
        return new Result(Arrays.copyOf(exported, SECRET_BYTES), chain);
    }

    private String explain(Throwable failure) {
        String whose = serverName != null ? "The listener's certificate" : "The connecting end's certificate";
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String detail = UserText.printable(String.valueOf(root.getMessage()));
        String untrusted = whose + " is not trusted. Have it signed by an authority in the other end's tls.ca. ";
        return switch (root) {
            case CertificateExpiredException _ -> whose + " has expired. Renew it. " + detail;
            case CertificateNotYetValidException _ -> whose + " is not valid yet. Check both clocks. " + detail;
            case CertPathBuilderException _, CertPathValidatorException _, SignatureException _ -> untrusted + detail;
            // A client that has no certificate from an authority that the server named sends none.
            case SSLException _ when detail.contains("Empty client certificate chain") -> untrusted.strip();
            case CertificateException _
            when detail.matches("No (name|subject alternative).*") ->
                whose + " is not for the host name " + serverName + ". Connect by a name that it lists. " + detail;
            default -> "The TLS handshake failed: " + detail;
        };
    }

    @Override
    public @Nullable Result result() {
        return result;
    }
}
