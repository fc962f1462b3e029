package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.SkippedTransport;
import io.farwire.internal.wire.WireText;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The handshake is off the data path, so it builds its frames from arrays. */
final class HandshakeCodec {
    private HandshakeCodec() {}

    static byte[] of(int value) {
        return new byte[] {(byte) value};
    }

    static byte[] number(int value) {
        return ByteBuffer.allocate(Integer.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(value)
                .array();
    }

    static byte[] join(byte[]... parts) {
        ByteBuffer all = ByteBuffer.allocate(
                Arrays.stream(parts).mapToInt(part -> part.length).sum());
        Arrays.stream(parts).forEach(all::put);
        return all.array();
    }

    static byte[] take(ByteBuffer from, int length) {
        byte[] bytes = new byte[length];
        from.get(bytes);
        return bytes;
    }

    /** A private copy of a frame's body, which the peer can no longer change. */
    static ByteBuffer copyOf(MemorySegment memory, long offset, int length) {
        Protocol.check(length <= Link.MIN_FRAME_BYTES, "a handshake frame that is too long");
        byte[] body = memory.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
        return ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Text with its length before it. */
    static byte[] text(String text) {
        byte[] bytes = WireText.encode(text);
        return join(of(bytes.length), of(bytes.length >> 8), bytes);
    }

    static String takeText(ByteBuffer from) {
        int length = from.getChar();
        Protocol.check(length <= WireText.MAX_BYTES, "a text that is too long");
        return WireText.decode(MemorySegment.ofArray(take(from, length)));
    }

    static Transport takeTransport(ByteBuffer from) {
        int bit = from.get();
        return Arrays.stream(Transport.values())
                .filter(transport -> Hello.bit(transport) == bit)
                .findFirst()
                .orElseThrow(() -> new ProtocolViolation("the unknown transport " + bit));
    }

    /** A reason goes by name, so that a later version can add some. */
    static byte[] fallback(Fallback fallback) {
        return join(of(Hello.bit(fallback.transport())), text(fallback.reason().name()), text(fallback.detail()));
    }

    static Fallback takeFallback(ByteBuffer from) {
        Transport transport = takeTransport(from);
        String name = takeText(from);
        Fallback.Reason reason = Arrays.stream(Fallback.Reason.values())
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElse(Fallback.Reason.FAILED);
        return new SkippedTransport(transport, reason, takeText(from));
    }
}
