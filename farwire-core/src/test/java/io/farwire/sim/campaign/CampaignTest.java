package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.SendResult;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import io.farwire.testkit.LongTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class CampaignTest {
    private static final int QUICK_SEEDS = 2_000;
    private static final int ALL_SEEDS = 1_000_000;

    @Test
    void thePromiseHoldsOnEveryPathAndThroughEveryFault() {
        assertThat(play(QUICK_SEEDS).keySet()).containsAll(everythingWorthReaching());
    }

    @Test
    void aSeedReplaysExactly() {
        assertThat(play(50)).isEqualTo(play(50));
    }

    @Test
    @LongTest
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void thePromiseHoldsForAMillionSeeds() {
        assertThat(play(ALL_SEEDS).keySet())
                .containsAll(everythingWorthReaching())
                .containsAll(
                        Stream.of(Call.values()).map(call -> "failed " + call).toList());
    }

    private static Map<String, Long> play(int seeds) {
        var campaign = new Campaign();
        for (long seed = 0; seed < seeds; seed++) {
            campaign.play(seed, false);
        }
        return campaign.reached();
    }

    private static List<String> everythingWorthReaching() {
        List<String> all = new ArrayList<>(List.of(
                "sleep",
                "delivered",
                "reply",
                "retained",
                "pause",
                "pause of a lane",
                "delivered on a named lane",
                "dropped request",
                "send that waited",
                "credit stall",
                "file reply",
                "close threw",
                "waited for the budget",
                "failed allocation",
                "call out of memory",
                "drained",
                "own buffer for a large message",
                "read",
                "write",
                "write-then-send",
                "fetch-and-add",
                "compare-and-swap",
                "revoked",
                "onWritable",
                "onCancel",
                "onGoingAway",
                "onError",
                "shutdown in time",
                "shutdown out of time",
                "fallback LOCKED_MEMORY",
                "fallback NO_ANSWER",
                "connect LIMIT",
                "connect NO_MEMORY",
                "late packet",
                "encrypted on rdma",
                "encrypted on tcp",
                "authenticated, but not encrypted on rdma",
                "several cards",
                "card and socket"));
        for (Profile profile : Profile.values()) {
            Stream.of(
                            "PIECED_MESSAGES",
                            "SLOT_MESSAGES",
                            "path failed",
                            "path added",
                            "rdmacm:// to rdma",
                            "rdma:// to rdma",
                            "tcp:// to tcp")
                    .forEach(path -> all.add(path + " on " + profile));
        }
        Stream.of(Profile.CONNECTX, Profile.INFINIBAND)
                .forEach(profile -> all.add("RENDEZVOUS_MESSAGES on " + profile));
        Stream.of(SendResult.values()).forEach(result -> all.add(result.name()));
        Stream.of(Fault.values()).forEach(fault -> all.add(fault + " in traffic"));
        Stream.of(Call.POST, Call.POST_RECEIVES, Call.REGISTER).forEach(call -> all.add("failed " + call));
        Stream.of(
                        Code.CLOSED,
                        Code.CLOSED_EARLY,
                        Code.ABORTED,
                        Code.PEER_ABORTED,
                        Code.PEER_LOST,
                        Code.PEER_SILENT,
                        Code.LINK_FAILED,
                        Code.NO_MEMORY,
                        Code.TIMED_OUT)
                .forEach(code -> all.add("closed " + code));
        Stream.of(
                        Code.TIMED_OUT,
                        Code.CANCELLED,
                        Code.REMOTE_ERROR,
                        Code.UNKNOWN_REGION,
                        Code.ACCESS_DENIED,
                        Code.BAD_RANGE,
                        Code.LIMIT,
                        Code.NO_MEMORY)
                .forEach(code -> all.add("operation " + code));
        return all;
    }
}
