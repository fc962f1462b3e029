package io.farwire.verbs.internal;

import io.farwire.verbs.libc.Downcall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Locale;

/**
 * The C functions off the data path, each with the way it reports failure.
 *
 * <p>All take at most six integers or pointers, which every supported ABI passes in registers, where a callee ignores
 * those it does not declare. So one downcall stub serves them all, and start-up does not pay for sixty.
 */
public enum Function {
    IBV_GET_DEVICE_LIST(Failure.NULL),
    IBV_FREE_DEVICE_LIST(Failure.NEVER),
    IBV_OPEN_DEVICE(Failure.NULL),
    IBV_CLOSE_DEVICE(Failure.MINUS_ONE),
    IBV_IS_FORK_INITIALIZED(Failure.NEVER),
    IBV_QUERY_DEVICE(Failure.RETURNED),
    IBV_QUERY_PORT(Failure.RETURNED),
    IBV_QUERY_GID(Failure.MINUS_ONE),
    _IBV_QUERY_GID_TABLE(Failure.NEGATED),
    IBV_GET_ASYNC_EVENT(Failure.MINUS_ONE),
    IBV_ACK_ASYNC_EVENT(Failure.NEVER),
    IBV_ALLOC_PD(Failure.NULL),
    IBV_DEALLOC_PD(Failure.RETURNED),
    IBV_REG_MR(Failure.NULL),
    IBV_REG_MR_IOVA2(Failure.NULL),
    IBV_DEREG_MR(Failure.RETURNED),
    IBV_CREATE_COMP_CHANNEL(Failure.NULL),
    IBV_DESTROY_COMP_CHANNEL(Failure.RETURNED),
    IBV_GET_CQ_EVENT(Failure.MINUS_ONE),
    IBV_ACK_CQ_EVENTS(Failure.NEVER),
    IBV_CREATE_CQ(Failure.NULL),
    IBV_RESIZE_CQ(Failure.RETURNED),
    IBV_DESTROY_CQ(Failure.RETURNED),
    IBV_CREATE_SRQ(Failure.NULL),
    IBV_DESTROY_SRQ(Failure.RETURNED),
    IBV_CREATE_QP(Failure.NULL),
    IBV_MODIFY_QP(Failure.RETURNED),
    IBV_DESTROY_QP(Failure.RETURNED),
    IBV_QUERY_ECE(Failure.RETURNED),
    IBV_SET_ECE(Failure.RETURNED),

    // Inline in the header, so these have no symbol and are called through a context's function table.
    IBV_QUERY_DEVICE_EX(Failure.RETURNED),
    IBV_ALLOC_MW(Failure.NULL),
    IBV_DEALLOC_MW(Failure.RETURNED),

    RDMA_GET_DEVICES(Failure.NULL),
    RDMA_FREE_DEVICES(Failure.NEVER),
    RDMA_CREATE_EVENT_CHANNEL(Failure.NULL),
    RDMA_DESTROY_EVENT_CHANNEL(Failure.NEVER),
    RDMA_GET_CM_EVENT(Failure.MINUS_ONE),
    RDMA_ACK_CM_EVENT(Failure.MINUS_ONE),
    RDMA_CREATE_ID(Failure.MINUS_ONE),
    RDMA_DESTROY_ID(Failure.MINUS_ONE),
    RDMA_MIGRATE_ID(Failure.MINUS_ONE),
    RDMA_SET_OPTION(Failure.MINUS_ONE),
    RDMA_BIND_ADDR(Failure.MINUS_ONE),
    RDMA_LISTEN(Failure.MINUS_ONE),
    RDMA_RESOLVE_ADDR(Failure.MINUS_ONE),
    RDMA_RESOLVE_ROUTE(Failure.MINUS_ONE),
    RDMA_INIT_QP_ATTR(Failure.MINUS_ONE),
    RDMA_CONNECT(Failure.MINUS_ONE),
    RDMA_ESTABLISH(Failure.MINUS_ONE),
    RDMA_ACCEPT(Failure.MINUS_ONE),
    RDMA_REJECT(Failure.MINUS_ONE),
    RDMA_NOTIFY(Failure.MINUS_ONE),
    RDMA_DISCONNECT(Failure.MINUS_ONE),

    CLOSE(Failure.MINUS_ONE),
    DLADDR(Failure.NEVER),
    DLCLOSE(Failure.NEVER),
    DLOPEN(Failure.NULL),
    GETPAGESIZE(Failure.NEVER),
    POLL(Failure.MINUS_ONE);

    private enum Failure {
        NEVER,
        /** Returns NULL and sets errno. */
        NULL,
        /** Returns a negative int and sets errno. */
        MINUS_ONE,
        /** Returns the errno, which some providers negate. */
        RETURNED,
        /** Returns a count, or the errno negated. */
        NEGATED
    }

    /** What a call returned; {@code errno} means something only if it failed. */
    public static final class Result {
        private long value;
        private boolean failed;
        private int errno;

        private Result() {}

        private Result set(long value, boolean failed, int errno) {
            this.value = value;
            this.failed = failed;
            this.errno = errno;
            return this;
        }

        public static Result ofFailure(int errno) {
            return new Result().set(0, true, errno);
        }

        public long value() {
            return value;
        }

        public boolean failed() {
            return failed;
        }

        public int errno() {
            return errno;
        }
    }

    private final Failure failure;
    private final String symbol;

    Function(Failure failure) {
        this.failure = failure;
        this.symbol = name().toLowerCase(Locale.ROOT);
    }

    public String symbol() {
        return symbol;
    }

    /** The symbol's address, or 0 if the installed library lacks it. One of librdmacm lasts while a channel is open. */
    public long address() {
        Library library = name().contains("IBV_") ? Library.VERBS : name().startsWith("RDMA_") ? Library.CM : Library.C;
        return library.find(symbol);
    }

    /** Calls a function that is known to exist. */
    Result call(long... arguments) {
        return callAt(address(), arguments);
    }

    /** Calls the code at {@code target} as this function. Nothing is allocated afterwards, so a call that runs out of heap has not been made. */
    public Result callAt(long target, long... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Downcall.STATE);
            Result result = new Result();
            long[] a = Arrays.copyOf(arguments, 6);
            long value = Downcall.call(MemorySegment.ofAddress(target), state, a[0], a[1], a[2], a[3], a[4], a[5]);
            int errno = Downcall.errno(state);
            int status = (int) value;
            return switch (failure) {
                case NEVER -> result.set(status, false, 0);
                case NULL -> result.set(value, value == 0, errno);
                case MINUS_ONE -> result.set(status, status < 0, errno);
                case RETURNED -> result.set(0, status != 0, status == -1 ? errno : Math.abs(status));
                case NEGATED -> result.set(status, status < 0, -status);
            };
        }
    }
}
