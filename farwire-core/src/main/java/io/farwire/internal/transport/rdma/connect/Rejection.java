package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.wire.Hello;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Why a listener rejected a connect request. The private data is its {@link Hello}, and then this as one byte. */
public enum Rejection {
    TURNED_AWAY(1, Code.REJECTED, "The listener turned this end away: it is closing, or is at its max-handshakes."),
    INCOMPATIBLE(2, Code.INCOMPATIBLE, "The listener cannot work with this end's wire version or limits."),
    NO_MEMORY(
            3,
            Code.NO_MEMORY,
            "The listener cannot lock memory for another connection. Raise its 'ulimit -l', and rdma.max-locked if it is set."),
    FAILED(4, Code.LINK_FAILED, "The listener could not set up a queue pair. Run 'farwire doctor' on its host.");

    private final int wireCode;
    private final Code code;
    private final String message;

    Rejection(int wireCode, Code code, String message) {
        this.wireCode = wireCode;
        this.code = code;
        this.message = message;
    }

    static Rejection forCause(@Nullable FarwireException cause) {
        if (cause == null) {
            return TURNED_AWAY;
        }
        return cause.code() == Code.NO_MEMORY && !(cause.getCause() instanceof OutOfMemoryError) ? NO_MEMORY : FAILED;
    }

    public byte[] encode(Hello hello) {
        byte[] data = Arrays.copyOf(hello.encodeFrame(), Hello.FRAME_BYTES + 1);
        data[Hello.FRAME_BYTES] = (byte) wireCode;
        return data;
    }

    void send(CmIdHandle cmId, Hello hello) {
        cmId.rejectWith(this, hello);
    }

    /** What a client makes of a rejection's private data. */
    public static FarwireException read(byte[] data) {
        try {
            Hello listener = Hello.decodeFrame(data);
            int wireCode = data.length > Hello.FRAME_BYTES ? data[Hello.FRAME_BYTES] : 0;
            Rejection why = Arrays.stream(values())
                    .filter(known -> known.wireCode == wireCode)
                    .findFirst()
                    .orElse(TURNED_AWAY);
            return new FarwireException(why.code, why.message, null, true, listener);
        } catch (FarwireException incompatible) {
            return incompatible;
        }
    }
}
