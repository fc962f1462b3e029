package io.farwire.nio.internal.channel;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;

/** The streams of a channel's {@code socket()}. */
final class SocketStreams {
    private SocketStreams() {}

    static final class Input extends InputStream {
        private final FarwireSocketChannel channel;

        Input(FarwireSocketChannel channel) {
            this.channel = channel;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) > 0 ? Byte.toUnsignedInt(one[0]) : -1;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer target = ByteBuffer.wrap(bytes, offset, length);
            return length == 0 ? 0 : channel.read(target, timeoutMillis());
        }

        private int timeoutMillis() throws IOException {
            checkUsable(channel);
            return channel.tcp.socket().getSoTimeout();
        }

        @Override
        public int available() throws IOException {
            return channel.available();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    static final class Output extends OutputStream {
        private final FarwireSocketChannel channel;

        Output(FarwireSocketChannel channel) {
            this.channel = channel;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer source = ByteBuffer.wrap(bytes, offset, length);
            if (length > 0) {
                checkUsable(channel);
                channel.write(source);
            }
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    private static void checkUsable(SocketChannel channel) throws ClosedChannelException {
        if (!channel.isOpen()) {
            throw new ClosedChannelException();
        }
        Adaptors.checkBlocking(channel);
    }
}
