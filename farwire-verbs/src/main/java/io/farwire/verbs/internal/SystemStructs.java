package io.farwire.verbs.internal;

import io.farwire.verbs.internal.Field.Bytes;
import io.farwire.verbs.internal.Field.U16;
import io.farwire.verbs.internal.Field.U32;
import io.farwire.verbs.internal.Field.U64;

/** The structs of the C library, with the fields that the binding uses. */
public final class SystemStructs {
    private SystemStructs() {}

    public static final class PollFd {
        public static final Struct TYPE = new Struct("struct pollfd", 8);
        public static final U32 FD = new U32("fd", 0);
        public static final U16 EVENTS = new U16("events", 4);

        private PollFd() {}
    }

    public static final class DlInfo {
        public static final Struct TYPE = new Struct("Dl_info", 32);
        public static final U64 DLI_FNAME = new U64("dli_fname", 0);

        private DlInfo() {}
    }

    public static final class SockaddrIn {
        public static final Struct TYPE = new Struct("struct sockaddr_in", 16);
        public static final U16 SIN_FAMILY = new U16("sin_family", 0);
        public static final Bytes SIN_PORT = new Bytes("sin_port", 2, 2);
        public static final Bytes SIN_ADDR = new Bytes("sin_addr", 4, 4);

        private SockaddrIn() {}
    }

    public static final class SockaddrIn6 {
        public static final Struct TYPE = new Struct("struct sockaddr_in6", 28);
        public static final U16 SIN6_FAMILY = new U16("sin6_family", 0);
        public static final Bytes SIN6_PORT = new Bytes("sin6_port", 2, 2);
        public static final Bytes SIN6_ADDR = new Bytes("sin6_addr", 8, 16);
        public static final U32 SIN6_SCOPE_ID = new U32("sin6_scope_id", 24);

        private SockaddrIn6() {}
    }
}
