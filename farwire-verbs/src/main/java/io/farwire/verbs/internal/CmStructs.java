package io.farwire.verbs.internal;

import io.farwire.verbs.internal.Field.Bytes;
import io.farwire.verbs.internal.Field.U32;
import io.farwire.verbs.internal.Field.U64;
import io.farwire.verbs.internal.Field.U8;

/** The structs of {@code rdma/rdma_cma.h}, with the fields that the binding uses. */
public final class CmStructs {
    private CmStructs() {}

    public static final class RdmaEventChannel {
        public static final Struct TYPE = new Struct("struct rdma_event_channel", 4);
        public static final U32 FD = new U32("fd", 0);

        private RdmaEventChannel() {}
    }

    public static final class RdmaCmId {
        public static final Struct TYPE = new Struct("struct rdma_cm_id", 416);
        public static final U64 VERBS = new U64("verbs", 0);
        public static final Bytes SRC_STORAGE = new Bytes("route.addr.src_storage", 32, 128);
        public static final Bytes DST_STORAGE = new Bytes("route.addr.dst_storage", 160, 128);
        public static final U64 PATH_REC = new U64("route.path_rec", 328);
        public static final U32 NUM_PATHS = new U32("route.num_paths", 336);
        public static final U8 PORT_NUM = new U8("port_num", 348);

        private RdmaCmId() {}
    }

    public static final class IbvSaPathRec {
        public static final Struct TYPE = new Struct("struct ibv_sa_path_rec", 64);
        public static final U8 TRAFFIC_CLASS = new U8("traffic_class", 45);
        public static final U8 SL = new U8("sl", 56);

        private IbvSaPathRec() {}
    }

    public static final class RdmaConnParam {
        public static final Struct TYPE = new Struct("struct rdma_conn_param", 24);
        public static final U64 PRIVATE_DATA = new U64("private_data", 0);
        public static final U8 PRIVATE_DATA_LEN = new U8("private_data_len", 8);
        public static final U8 RESPONDER_RESOURCES = new U8("responder_resources", 9);
        public static final U8 INITIATOR_DEPTH = new U8("initiator_depth", 10);
        public static final U8 FLOW_CONTROL = new U8("flow_control", 11);
        public static final U8 RETRY_COUNT = new U8("retry_count", 12);
        public static final U8 RNR_RETRY_COUNT = new U8("rnr_retry_count", 13);
        public static final U32 QP_NUM = new U32("qp_num", 16);

        private RdmaConnParam() {}
    }

    public static final class RdmaCmEvent {
        public static final Struct TYPE = new Struct("struct rdma_cm_event", 80);
        public static final U64 ID = new U64("id", 0);
        public static final U64 LISTEN_ID = new U64("listen_id", 8);
        public static final U32 EVENT = new U32("event", 16);
        public static final U32 STATUS = new U32("status", 20);
        public static final U64 PRIVATE_DATA = new U64("param.conn.private_data", 24);
        public static final U8 PRIVATE_DATA_LEN = new U8("param.conn.private_data_len", 32);
        public static final U8 RESPONDER_RESOURCES = new U8("param.conn.responder_resources", 33);
        public static final U8 INITIATOR_DEPTH = new U8("param.conn.initiator_depth", 34);

        private RdmaCmEvent() {}
    }
}
