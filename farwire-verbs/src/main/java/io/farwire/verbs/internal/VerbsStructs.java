package io.farwire.verbs.internal;

import io.farwire.verbs.internal.Field.Bytes;
import io.farwire.verbs.internal.Field.U16;
import io.farwire.verbs.internal.Field.U32;
import io.farwire.verbs.internal.Field.U64;
import io.farwire.verbs.internal.Field.U8;

/** The structs of {@code infiniband/verbs.h}, with the fields that the binding uses. */
public final class VerbsStructs {
    /** What glibc's {@code pthread_mutex_t} adds on aarch64, where it has 48 bytes rather than 40. */
    private static final int MUTEX_EXTRA = System.getProperty("os.arch", "").equals("aarch64") ? 8 : 0;

    private VerbsStructs() {}

    public static final class IbvDevice {
        public static final Struct TYPE = new Struct("struct ibv_device", 664);
        public static final U32 TRANSPORT_TYPE = new U32("transport_type", 20);
        public static final Bytes NAME = new Bytes("name", 24, 64);

        private IbvDevice() {}
    }

    public static final class IbvContext {
        public static final Struct TYPE = new Struct("struct ibv_context", 328 + MUTEX_EXTRA);
        public static final U64 DEVICE = new U64("device", 0);
        public static final U64 ALLOC_MW = new U64("ops.alloc_mw", 64);
        public static final U64 DEALLOC_MW = new U64("ops.dealloc_mw", 80);
        public static final U64 POLL_CQ = new U64("ops.poll_cq", 96);
        public static final U64 REQ_NOTIFY_CQ = new U64("ops.req_notify_cq", 104);
        public static final U64 POST_SRQ_RECV = new U64("ops.post_srq_recv", 168);
        public static final U64 POST_SEND = new U64("ops.post_send", 208);
        public static final U64 POST_RECV = new U64("ops.post_recv", 216);
        public static final U32 CMD_FD = new U32("cmd_fd", 264);
        public static final U32 ASYNC_FD = new U32("async_fd", 268);
        public static final U32 NUM_COMP_VECTORS = new U32("num_comp_vectors", 272);
        public static final U64 ABI_COMPAT = new U64("abi_compat", 320 + MUTEX_EXTRA);

        private IbvContext() {}
    }

    public static final class VerbsContext {
        public static final Struct TYPE = new Struct("struct verbs_context", 648 + MUTEX_EXTRA);
        public static final U64 QUERY_PORT = new U64("query_port", 0);
        public static final U64 QUERY_DEVICE_EX = new U64("query_device_ex", 216);
        public static final U64 SZ = new U64("sz", 312);
        public static final Bytes CONTEXT = new Bytes("context", 320, 328 + MUTEX_EXTRA);

        private VerbsContext() {}
    }

    public static final class IbvDeviceAttr {
        public static final Struct TYPE = new Struct("struct ibv_device_attr_ex", 400);
        public static final Bytes FW_VER = new Bytes("orig_attr.fw_ver", 0, 64);
        public static final U64 NODE_GUID = new U64("orig_attr.node_guid", 64);
        public static final U64 MAX_MR_SIZE = new U64("orig_attr.max_mr_size", 80);
        public static final U32 VENDOR_ID = new U32("orig_attr.vendor_id", 96);
        public static final U32 VENDOR_PART_ID = new U32("orig_attr.vendor_part_id", 100);
        public static final U32 MAX_QP = new U32("orig_attr.max_qp", 108);
        public static final U32 MAX_QP_WR = new U32("orig_attr.max_qp_wr", 112);
        public static final U32 DEVICE_CAP_FLAGS = new U32("orig_attr.device_cap_flags", 116);
        public static final U32 MAX_SGE = new U32("orig_attr.max_sge", 120);
        public static final U32 MAX_SGE_RD = new U32("orig_attr.max_sge_rd", 124);
        public static final U32 MAX_CQ = new U32("orig_attr.max_cq", 128);
        public static final U32 MAX_CQE = new U32("orig_attr.max_cqe", 132);
        public static final U32 MAX_MR = new U32("orig_attr.max_mr", 136);
        public static final U32 MAX_PD = new U32("orig_attr.max_pd", 140);
        public static final U32 MAX_QP_RD_ATOM = new U32("orig_attr.max_qp_rd_atom", 144);
        public static final U32 MAX_QP_INIT_RD_ATOM = new U32("orig_attr.max_qp_init_rd_atom", 156);
        public static final U32 ATOMIC_CAP = new U32("orig_attr.atomic_cap", 164);
        public static final U32 MAX_MW = new U32("orig_attr.max_mw", 176);
        public static final U8 PHYS_PORT_CNT = new U8("orig_attr.phys_port_cnt", 227);
        public static final U64 GENERAL_CAPS = new U64("odp_caps.general_caps", 240);
        public static final U32 RC_ODP_CAPS = new U32("odp_caps.per_transport_caps.rc_odp_caps", 248);

        private IbvDeviceAttr() {}
    }

    public static final class IbvPortAttr {
        public static final Struct TYPE = new Struct("struct ibv_port_attr", 52);
        public static final U32 STATE = new U32("state", 0);
        public static final U32 MAX_MTU = new U32("max_mtu", 4);
        public static final U32 ACTIVE_MTU = new U32("active_mtu", 8);
        public static final U32 GID_TBL_LEN = new U32("gid_tbl_len", 12);
        public static final U32 MAX_MSG_SZ = new U32("max_msg_sz", 20);
        public static final U16 LID = new U16("lid", 34);
        public static final U8 LINK_LAYER = new U8("link_layer", 46);
        public static final U8 FLAGS = new U8("flags", 47);

        private IbvPortAttr() {}
    }

    public static final class IbvGidEntry {
        public static final Struct TYPE = new Struct("struct ibv_gid_entry", 32);
        public static final Bytes GID = new Bytes("gid", 0, 16);
        public static final U32 GID_INDEX = new U32("gid_index", 16);
        public static final U32 PORT_NUM = new U32("port_num", 20);
        public static final U32 GID_TYPE = new U32("gid_type", 24);
        public static final U32 NDEV_IFINDEX = new U32("ndev_ifindex", 28);

        private IbvGidEntry() {}
    }

    public static final class IbvAsyncEvent {
        public static final Struct TYPE = new Struct("struct ibv_async_event", 16);
        public static final U64 QP = new U64("element.qp", 0);
        public static final U64 CQ = new U64("element.cq", 0);
        public static final U32 PORT_NUM = new U32("element.port_num", 0);
        public static final U32 EVENT_TYPE = new U32("event_type", 8);

        private IbvAsyncEvent() {}
    }

    public static final class IbvMr {
        public static final Struct TYPE = new Struct("struct ibv_mr", 48);
        public static final U32 LKEY = new U32("lkey", 36);
        public static final U32 RKEY = new U32("rkey", 40);

        private IbvMr() {}
    }

    public static final class IbvMw {
        public static final Struct TYPE = new Struct("struct ibv_mw", 32);
        public static final U32 RKEY = new U32("rkey", 16);

        private IbvMw() {}
    }

    public static final class IbvCompChannel {
        public static final Struct TYPE = new Struct("struct ibv_comp_channel", 16);
        public static final U32 FD = new U32("fd", 8);

        private IbvCompChannel() {}
    }

    public static final class IbvCq {
        public static final Struct TYPE = new Struct("struct ibv_cq", 128 + MUTEX_EXTRA);
        public static final U32 CQE = new U32("cqe", 28);

        private IbvCq() {}
    }

    public static final class IbvQp {
        public static final Struct TYPE = new Struct("struct ibv_qp", 160 + MUTEX_EXTRA);
        public static final U32 QP_NUM = new U32("qp_num", 52);

        private IbvQp() {}
    }

    public static final class IbvQpInitAttr {
        public static final Struct TYPE = new Struct("struct ibv_qp_init_attr", 64);
        public static final U64 SEND_CQ = new U64("send_cq", 8);
        public static final U64 RECV_CQ = new U64("recv_cq", 16);
        public static final U64 SRQ = new U64("srq", 24);
        public static final U32 MAX_SEND_WR = new U32("cap.max_send_wr", 32);
        public static final U32 MAX_RECV_WR = new U32("cap.max_recv_wr", 36);
        public static final U32 MAX_SEND_SGE = new U32("cap.max_send_sge", 40);
        public static final U32 MAX_RECV_SGE = new U32("cap.max_recv_sge", 44);
        public static final U32 MAX_INLINE_DATA = new U32("cap.max_inline_data", 48);
        public static final U32 QP_TYPE = new U32("qp_type", 52);

        private IbvQpInitAttr() {}
    }

    public static final class IbvSrqInitAttr {
        public static final Struct TYPE = new Struct("struct ibv_srq_init_attr", 24);
        public static final U32 MAX_WR = new U32("attr.max_wr", 8);
        public static final U32 MAX_SGE = new U32("attr.max_sge", 12);

        private IbvSrqInitAttr() {}
    }

    public static final class IbvQpAttr {
        public static final Struct TYPE = new Struct("struct ibv_qp_attr", 144);
        public static final U32 QP_STATE = new U32("qp_state", 0);
        public static final U32 PATH_MTU = new U32("path_mtu", 8);
        public static final U32 RQ_PSN = new U32("rq_psn", 20);
        public static final U32 SQ_PSN = new U32("sq_psn", 24);
        public static final U32 DEST_QP_NUM = new U32("dest_qp_num", 28);
        public static final U32 QP_ACCESS_FLAGS = new U32("qp_access_flags", 32);
        public static final Bytes DGID = new Bytes("ah_attr.grh.dgid", 56, 16);
        public static final U8 SGID_INDEX = new U8("ah_attr.grh.sgid_index", 76);
        public static final U8 HOP_LIMIT = new U8("ah_attr.grh.hop_limit", 77);
        public static final U8 TRAFFIC_CLASS = new U8("ah_attr.grh.traffic_class", 78);
        public static final U16 DLID = new U16("ah_attr.dlid", 80);
        public static final U8 SL = new U8("ah_attr.sl", 82);
        public static final U8 IS_GLOBAL = new U8("ah_attr.is_global", 85);
        public static final U8 AH_PORT_NUM = new U8("ah_attr.port_num", 86);
        public static final U16 PKEY_INDEX = new U16("pkey_index", 120);
        public static final U8 MAX_RD_ATOMIC = new U8("max_rd_atomic", 126);
        public static final U8 MAX_DEST_RD_ATOMIC = new U8("max_dest_rd_atomic", 127);
        public static final U8 MIN_RNR_TIMER = new U8("min_rnr_timer", 128);
        public static final U8 PORT_NUM = new U8("port_num", 129);
        public static final U8 TIMEOUT = new U8("timeout", 130);
        public static final U8 RETRY_CNT = new U8("retry_cnt", 131);
        public static final U8 RNR_RETRY = new U8("rnr_retry", 132);

        private IbvQpAttr() {}
    }

    public static final class IbvEce {
        public static final Struct TYPE = new Struct("struct ibv_ece", 12);
        public static final U32 VENDOR_ID = new U32("vendor_id", 0);
        public static final U32 OPTIONS = new U32("options", 4);

        private IbvEce() {}
    }

    public static final class IbvSge {
        public static final Struct TYPE = new Struct("struct ibv_sge", 16);
        public static final U64 ADDR = new U64("addr", 0);
        public static final U32 LENGTH = new U32("length", 8);
        public static final U32 LKEY = new U32("lkey", 12);

        private IbvSge() {}
    }

    public static final class IbvSendWr {
        public static final Struct TYPE = new Struct("struct ibv_send_wr", 128);
        public static final U64 WR_ID = new U64("wr_id", 0);
        public static final U64 NEXT = new U64("next", 8);
        public static final U64 SG_LIST = new U64("sg_list", 16);
        public static final U32 NUM_SGE = new U32("num_sge", 24);
        public static final U32 OPCODE = new U32("opcode", 28);
        public static final U32 SEND_FLAGS = new U32("send_flags", 32);
        public static final U32 IMM_DATA = new U32("imm_data", 36);
        public static final U32 INVALIDATE_RKEY = new U32("invalidate_rkey", 36);
        public static final U64 REMOTE_ADDR = new U64("wr.rdma.remote_addr", 40);
        public static final U32 RKEY = new U32("wr.rdma.rkey", 48);
        public static final U64 ATOMIC_REMOTE_ADDR = new U64("wr.atomic.remote_addr", 40);
        public static final U64 COMPARE_ADD = new U64("wr.atomic.compare_add", 48);
        public static final U64 SWAP = new U64("wr.atomic.swap", 56);
        public static final U32 ATOMIC_RKEY = new U32("wr.atomic.rkey", 64);
        public static final U64 BIND_MW = new U64("bind_mw.mw", 80);
        public static final U32 BIND_RKEY = new U32("bind_mw.rkey", 88);
        public static final U64 BIND_MR = new U64("bind_mw.bind_info.mr", 96);
        public static final U64 BIND_ADDR = new U64("bind_mw.bind_info.addr", 104);
        public static final U64 BIND_LENGTH = new U64("bind_mw.bind_info.length", 112);
        public static final U32 BIND_ACCESS = new U32("bind_mw.bind_info.mw_access_flags", 120);

        private IbvSendWr() {}
    }

    public static final class IbvRecvWr {
        public static final Struct TYPE = new Struct("struct ibv_recv_wr", 32);
        public static final U64 WR_ID = new U64("wr_id", 0);
        public static final U64 NEXT = new U64("next", 8);
        public static final U64 SG_LIST = new U64("sg_list", 16);
        public static final U32 NUM_SGE = new U32("num_sge", 24);

        private IbvRecvWr() {}
    }

    public static final class IbvWc {
        public static final Struct TYPE = new Struct("struct ibv_wc", 48);
        public static final U64 WR_ID = new U64("wr_id", 0);
        public static final U32 STATUS = new U32("status", 8);
        public static final U32 OPCODE = new U32("opcode", 12);
        public static final U32 VENDOR_ERR = new U32("vendor_err", 16);
        public static final U32 BYTE_LEN = new U32("byte_len", 20);
        public static final U32 IMM_DATA = new U32("imm_data", 24);
        public static final U32 QP_NUM = new U32("qp_num", 28);
        public static final U32 WC_FLAGS = new U32("wc_flags", 36);

        private IbvWc() {}
    }
}
