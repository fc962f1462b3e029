package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.SendRing;
import io.farwire.internal.transport.rdma.rma.RdmaRemoteAccess;
import java.time.Duration;

/**
 * The last packets of a closed link. Destroying a queue pair drops what it has not sent, and a refusal or the end of a
 * close is typically just that. So a healthy link lingers, briefly and unseen.
 */
final class Linger {
    private static final Duration LONGEST = Duration.ofSeconds(1);

    private final SendRing sendRing;
    private final SendQueue sends;
    private final RdmaRemoteAccess access;
    private final Timer timer;
    private boolean sentLastPacket;
    private boolean probed;

    Linger(EventLoop loop, SendRing sendRing, SendQueue sends, RdmaRemoteAccess access, Runnable onTimeout) {
        this.sendRing = sendRing;
        this.sends = sends;
        this.access = access;
        this.timer = new Timer(loop, onTimeout);
    }

    void start() {
        timer.start(LONGEST);
    }

    /** Stages the packet that says that this end has closed, and then a request whose completion shows that it arrived. */
    void stage() {
        if (!sentLastPacket) {
            sendRing.stage();
            sentLastPacket = sendRing.stageFarewell();
        }
        if (sentLastPacket && !probed && sends.hasSlot()) {
            probed = true;
            access.provePlacement();
        }
    }

    boolean isOver() {
        return probed && sends.isIdle();
    }

    void stop() {
        timer.cancel();
    }
}
