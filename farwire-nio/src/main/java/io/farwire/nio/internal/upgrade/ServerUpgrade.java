package io.farwire.nio.internal.upgrade;

import io.farwire.Acceptor;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.backend.UpgradedBackend;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A client at an upgrade listener, as the server sees it. Once its TCP connection has come, it is sent the {@link Token}, and
 * joins the accept queue: upgraded if it returns that, and otherwise plain. The loop runs all but what says otherwise.
 */
final class ServerUpgrade extends UpgradeEndpoint {
    private static final long RETRY_NANOS = 10_000_000;

    private final AcceptQueue acceptQueue;
    private final Transport transport;
    private final IoLoop.Alarm deadline;
    private final byte[] secret = randomBytes(Token.SECRET_BYTES);
    private @Nullable UpgradeRequest announcement;
    private @Nullable SocketChannel tcp;
    private @Nullable String givenUp;

    ServerUpgrade(ProviderContext context, AcceptQueue acceptQueue, Transport transport) throws IOException {
        super(context, new Registrations());
        this.acceptQueue = acceptQueue;
        this.transport = transport;
        deadline = loop.events.newAlarm(() -> giveUp("The client did not return the token within connect-timeout."));
    }

    /** Any thread. */
    void admit(HostedNode.PendingConnection arrival, int failoverPort) {
        // Made while the caller still has the arrival. A task that found no heap for them would leave it unanswered.
        HostedLoop.Options options = new HostedLoop.Options(transport, null, failoverPort);
        Acceptor acceptor = this::checkRequest;
        Consumer<FarwireException> onFailure = cause -> giveUp(cause.getMessage());
        loop.onRevoke(() -> giveUpUnlessUpgraded(DescriptorBudget.SHORTAGE));
        var _ = loop.events.submit(() -> {
            deadline.start(context.config.connectTimeout().toNanos());
            loop.own(loop.hosted.admit(arrival, options, acceptor, onFailure));
        });
    }

    private Handler checkRequest(Acceptor.Applicant applicant) throws FarwireException {
        UpgradeRequest announced = UpgradeRequest.decode(applicant.greeting());
        if (announced == null) {
            throw applicant.refuse("This is the upgrade listener of a TCP server.");
        }
        InetAddress client = announced.ends().local().getAddress();
        boolean isTheirs = transport == Transport.RDMA
                ? client.equals(applicant.address().getAddress())
                : announced.ends().reversed().areOnOneHost();
        if (!isTheirs) {
            throw applicant.refuse("The address that was announced is not the caller's.");
        }
        if (!context.options.isPeer(client)) {
            throw applicant.refuse("The client's address is not in its FARWIRE_PEERS.");
        }
        announcement = announced;
        if (givenUp != null || !acceptQueue.expect(announced.ends().reversed(), this)) {
            throw applicant.refuse("It is not accepting connections at present.");
        }
        applicant.answer(UpgradeRequest.answer());
        return this;
    }

    /** Takes over the connection that was announced. Any thread. Returns false if it is too late. */
    boolean attach(SocketChannel accepted) {
        return loop.events.submit(() -> {
            if (givenUp != null) {
                acceptQueue.enqueuePlain(accepted, givenUp);
                return;
            }
            tcp = accepted;
            try {
                new Token(Objects.requireNonNull(announcement).challenge()).writeTo(accepted, secret);
            } catch (IOException | RuntimeException | Error cause) {
                giveUp(String.valueOf(cause.getMessage()));
            }
        });
    }

    @Override
    void onFirstMessage(Message message) {
        if (givenUp != null) {
            giveUp(givenUp);
            return;
        }
        if (message.length() == 0 && announcement != null) {
            acceptQueue.checkArrived(announcement.ends().reversed(), this);
            return;
        }
        SocketChannel accepted = tcp;
        if (accepted == null
                || message.length() != secret.length
                || !MessageDigest.isEqual(secret, message.toByteArray())) {
            giveUp("The client returned a wrong token.");
            return;
        }
        byte confirmation = 0;
        if (isBootstrapSpare()) {
            loop.handshake().expectBootstrapClose();
            confirmation = MAY_CLOSE_BOOTSTRAP;
        }
        sendFirstMessage(new byte[] {confirmation});
        if (givenUp == null) {
            UpgradedBackend backend = upgrade(accepted);
            tcp = null;
            deadline.cancel();
            leaveQueue();
            acceptQueue.enqueue(backend, loop.registrations);
        }
    }

    /** Any thread. */
    void refuse(String reason) {
        var _ = loop.events.submit(() -> giveUpUnlessUpgraded(reason));
    }

    private void giveUpUnlessUpgraded(String reason) {
        if (!isUpgraded()) {
            giveUp(reason);
        }
    }

    /** Each call goes on from where an earlier one ran out of heap, since a client that has the token waits for ever. */
    @Override
    void giveUp(String reason) {
        givenUp = givenUp == null ? reason : givenUp;
        deadline.start(RETRY_NANOS);
        leaveQueue();
        abortConnection();
        if (tcp != null) {
            acceptQueue.enqueuePlain(tcp, givenUp);
            tcp = null;
        }
        loop.close();
        deadline.cancel();
    }

    private void leaveQueue() {
        acceptQueue.remove(
                this, announcement == null ? null : announcement.ends().reversed());
    }
}
