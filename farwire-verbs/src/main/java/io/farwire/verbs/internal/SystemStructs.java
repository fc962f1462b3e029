package io.farwire.verbs.internal;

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
}
