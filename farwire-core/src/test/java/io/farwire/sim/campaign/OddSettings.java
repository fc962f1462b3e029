package io.farwire.sim.campaign;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Setting;
import io.farwire.sim.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Draws one node's settings, small and odd, so that a few dozen messages reach every limit. */
final class OddSettings {
    private final Choices draw;
    private Config config = Config.defaults();

    private OddSettings(Choices draw) {
        this.draw = draw;
    }

    static Config draw(
            Choices draw, Profile profile, FaultLevel faultLevel, boolean littleLockedMemory, boolean keyed) {
        var settings = new OddSettings(draw);
        if (keyed) {
            settings.config = settings.config.withOnly(new byte[16]);
            settings.set(AllSettings.TRUSTED_FABRIC, draw.oneIn(3));
        }
        settings.set(AllSettings.WAIT, WaitPolicy.SLEEP);
        settings.drawLink(profile);
        settings.drawSession();
        settings.drawDeadlines(faultLevel, littleLockedMemory);
        if (littleLockedMemory) {
            settings.set(
                    draw.oneIn(3) ? AllSettings.RDMA_MAX_LOCKED_PER_CONNECTION : AllSettings.RDMA_MAX_LOCKED,
                    Optional.of((long) draw.between(60_000, 700_000)));
        }
        return settings.config;
    }

    private void drawLink(Profile profile) {
        set(AllSettings.RDMA_BUFFER_SIZE, draw.spread(1024, 4096));
        set(AllSettings.RDMA_CREDITS, draw.spread(1, 16));
        set(AllSettings.RDMA_SEND_QUEUE_DEPTH, draw.spread(4, 70));
        sometimes(AllSettings.RDMA_READ_DEPTH, draw.spread(1, 4));
        sometimes(AllSettings.RDMA_GATHER_LENGTH, draw.between(1, 3));
        sometimes(AllSettings.RDMA_INLINE_SIZE, draw.spread(0, 1024));
        sometimes(AllSettings.RDMA_MAX_TRANSFER, draw.spread(4096, 9000));
        sometimes(AllSettings.RDMA_PACKING, draw.oneIn(2));
        sometimes(AllSettings.RDMA_IDLE_RELEASE, Duration.ofNanos(draw.spread(2_000, 300_000)));

        sometimes(AllSettings.RDMA_ON_DEMAND_PAGING, profile.model().info().claimsImplicitPaging());
    }

    private void drawSession() {
        set(AllSettings.LARGE_MESSAGE, draw.between(1024, 9000));
        set(AllSettings.RDMA_SLOT_ARENA, draw.oneIn(8) ? draw.spread(0, 5000) : draw.between(5000, 48_000));
        set(AllSettings.RDMA_SLOTS, draw.spread(1, 12));
        set(AllSettings.RECEIVE_WINDOW, draw.spread(4096, 100_000));
        sometimes(AllSettings.SEND_QUEUE, draw.spread(1, 60_000));
        sometimes(AllSettings.MAX_MESSAGE, (long) draw.between(1024, 30_000));
        sometimes(AllSettings.MAX_RETAINED, (long) draw.spread(1, 30_000));
        sometimes(AllSettings.MAX_REQUESTS, draw.spread(1, 8));
        sometimes(AllSettings.MAX_OPERATIONS, draw.spread(1, 8));
        sometimes(AllSettings.MAX_GRANTS, draw.spread(1, 4));
        sometimes(AllSettings.POOL_IDLE, (long) draw.spread(0, 200_000));
        if (draw.oneIn(3)) {
            // Far below what the setting allows, so that a few messages fill it.
            set(AllSettings.MAX_MEMORY, Optional.of((long) draw.spread(100_000, 2_000_000)));
            set(AllSettings.RECEIVE_WINDOW, draw.spread(4096, 9000));
        }
        if (draw.oneIn(16)) {
            set(draw.oneIn(2) ? AllSettings.MAX_CONNECTIONS : AllSettings.MAX_HANDSHAKES, 1);
        }
    }

    private void drawDeadlines(FaultLevel faultLevel, boolean littleLockedMemory) {
        if (faultLevel == FaultLevel.IMPATIENT) {
            set(AllSettings.IDLE_TIMEOUT, Duration.ofNanos(draw.between(1_000_000, 10_000_000)));
            for (Setting<Duration> key : List.of(
                    AllSettings.CONNECT_TIMEOUT,
                    AllSettings.UPGRADE_TIMEOUT,
                    AllSettings.CLOSE_TIMEOUT,
                    AllSettings.REVOKE_TIMEOUT)) {
                set(key, Duration.ofNanos(draw.spread(1_000_000, 20_000_000)));
            }
        } else if (faultLevel != FaultLevel.HARSH && faultLevel != FaultLevel.FAILING_PATHS) {
            // The run is over before the first heartbeat, which could otherwise hide a stall by ending it.
            // But a connection that cannot lock the memory for a new path does wait for this.
            boolean mayStayWithoutPath = littleLockedMemory && faultLevel != FaultLevel.CALM;
            set(AllSettings.IDLE_TIMEOUT, mayStayWithoutPath ? Duration.ofMinutes(2) : Duration.ofDays(1));
            // The card's timer would follow it, and a small send queue may have no slot for a probe.
            set(AllSettings.RDMA_ACK_TIMEOUT, Optional.of(Duration.ofMillis(268)));
        }
    }

    private <T> void sometimes(Setting<T> key, T value) {
        if (draw.oneIn(2)) {
            set(key, value);
        }
    }

    private <T> void set(Setting<T> key, T value) {
        config = config.with(key, value);
    }
}
