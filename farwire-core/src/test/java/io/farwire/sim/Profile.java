package io.farwire.sim;

import java.util.List;
import java.util.stream.Stream;

/**
 * The kinds of card that can be simulated. Each is taken from the named functions of its provider in rdma-core 65 and of its
 * driver in Linux 6.12. A figure that the firmware decides is a typical one.
 */
public enum Profile {
    /**
     * NVIDIA ConnectX on RoCE. Limits: {@code mlx5_ib_query_device}. Inline data and the 192-byte header: {@code mlx5_calc_send_wqe}
     * and {@code _sq_overhead}. No window above 2 GiB: {@code set_bind_wr}.
     */
    CONNECTX(connectX()),

    /** ConnectX on InfiniBand: addressed by LID, with no IP address among its GIDs. */
    INFINIBAND(connectX().speaking(CardModel.Protocol.INFINIBAND).mtu(4096)),

    /**
     * Broadcom Thor. It claims windows ({@code bnxt_re_query_device}) that its provider cannot allocate. Limits:
     * {@code bnxt_qplib_get_dev_attr} and {@code bnxt_re_get_sq_slots}. Inline data: {@code bnxt_re_copy_data_to_pb}, up to version 56.
     * Late posts: {@code bnxt_re_post_send}, up to version 46.
     */
    BROADCOM(new CardModel("bnxt_re", CardModel.Protocol.ROCE)
            .lists(6, 6)
            .queues(65_534, 1_048_575)
            .reads(126, 126)
            .largestRegion(1L << 39)
            .inline(96)
            .withAtomics()
            .claimingWindows()
            .with(Quirk.NO_WINDOWS, Quirk.GARBLES_INLINE, Quirk.REFUSES_LATE_POSTS)),

    /** Intel E810 on RoCE. Limits: {@code irdma_query_device}. The timeout: {@code irdma_modify_qp_roce}. Late posts: {@code irdma_issue_flush}. */
    INTEL(new CardModel("irdma", CardModel.Protocol.ROCE)
            .lists(13, 13)
            .queues(4063, 1_048_574)
            .reads(255, 127)
            .largestRegion(1L << 45)
            .inline(101)
            .with(Quirk.NO_BINDS, Quirk.FIXED_ACK_TIMEOUT, Quirk.LOSES_LATE_POSTS)),

    /**
     * Chelsio, on iWARP: only the connection manager connects it, and sends complete as they leave. Limits: {@code c4iw_query_device},
     * {@code c4iw_create_qp} and {@code mr_exceeds_hw_limits}. Late posts: {@code c4iw_post_send}. READs: {@code build_rdma_read}.
     */
    CHELSIO(new CardModel("cxgb4", CardModel.Protocol.IWARP)
            .lists(4, 1)
            .queues(8189, 65_518)
            .reads(8, 8)
            .inline(280)
            .requestHeader(0)
            .with(Quirk.NO_WINDOWS, Quirk.READ_SINK_IS_REMOTE, Quirk.REFUSES_LATE_POSTS)),

    /** HiSilicon HIP08. Limits: {@code set_default_caps}. Inline data: {@code get_max_inline_data}. The timeout: {@code check_qp_timeout_cfg_range}. */
    HISILICON(new CardModel("hns", CardModel.Protocol.ROCE)
            .lists(64, 64)
            .queues(32_768, 1 << 22)
            .reads(128, 128)
            .inline(32)
            .withAtomics()
            .with(Quirk.NO_BINDS, Quirk.CLAMPS_INLINE, Quirk.SHORT_ACK_TIMEOUT)),

    /** Alibaba's elastic RDMA, on iWARP. Limits: {@code erdma_dev_attrs_init}. Late posts: {@code erdma_post_send}. Addresses: {@code erdma_connect}. */
    ALIBABA(new CardModel("erdma", CardModel.Protocol.IWARP)
            .reads(128, 128)
            .inline(96)
            .with(Quirk.NO_WINDOWS, Quirk.READ_SINK_IS_REMOTE, Quirk.LOSES_LATE_POSTS, Quirk.IPV4_ONLY)),

    /**
     * Azure's MANA. Inline data and gather lists: {@code gdma_write_sge}, the latter up to version 60. Binds: {@code is_opcode_supported}.
     * Rights: {@code mana_ib_reg_user_mr}. Late posts: {@code mana_ib_post_send}. Messages: {@code mana_ib_query_port}.
     */
    AZURE(new CardModel("mana", CardModel.Protocol.ROCE)
            .lists(30, 15)
            .queues(2048, 2048)
            .largestMessage(16 << 20)
            .requestHeader(48)
            .with(
                    Quirk.NO_BINDS,
                    Quirk.IGNORES_INLINE,
                    Quirk.BREAKS_GATHER_LISTS,
                    Quirk.NO_SPECIAL_RIGHTS,
                    Quirk.STATES_NO_LARGEST_MESSAGE,
                    Quirk.REFUSES_LATE_POSTS)),

    /** Linux's Soft-RoCE. Limits: {@code rxe_init_device_param}. Windows: {@code check_rkey} and {@code req_retry}. */
    SOFT_ROCE(new CardModel("rxe", CardModel.Protocol.ROCE)
            .lists(32, 32)
            .queues(1 << 20, 32_767)
            .reads(128, 128)
            .mtu(4096)
            .inline(512)
            .withAtomics()
            .claimingWindows()
            .with(Quirk.IGNORES_WINDOW_RANGE, Quirk.REPEATS_BINDS, Quirk.ENDLESS_RETRIES)),

    /** No real card: small queues, no inline data, no gather lists, one READ at a time and 64 KiB messages. */
    TINY(new CardModel("tiny", CardModel.Protocol.ROCE)
            .queues(16, 64)
            .reads(1, 1)
            .largestRegion(1L << 30)
            .largestMessage(1 << 16)
            .mtu(256)
            .with(Quirk.NO_WINDOWS));

    @SuppressWarnings("ImmutableEnumChecker") // A model changes only while it is being copied.
    private final CardModel model;

    Profile(CardModel model) {
        this.model = model;
    }

    private static CardModel connectX() {
        return new CardModel("mlx5", CardModel.Protocol.ROCE)
                .lists(30, 30)
                .queues(8192, (1 << 22) - 1)
                .inline(828)
                .requestHeader(192)
                .withAtomics()
                .claimingWindows()
                .withImplicitPaging();
    }

    public CardModel model() {
        return model;
    }

    public boolean isIwarp() {
        return model.isIwarp();
    }

    /** The profiles that can share a cable with this one, itself among them. */
    public List<Profile> peers() {
        return Stream.of(values()).filter(other -> model.speaksTo(other.model)).toList();
    }
}
