package io.farwire.nio;

import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.farwire.testkit.Await;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Short forms of what the tests do over and over. */
final class Io {
    private Io() {}

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    static void say(SocketChannel channel, String text) throws IOException {
        assertThat(channel.write(UTF_8.encode(text))).isEqualTo(text.length());
    }

    /** For a blocking channel. */
    static byte[] take(SocketChannel channel, int length) throws IOException {
        return channel.socket().getInputStream().readNBytes(length);
    }

    static void expect(SocketChannel channel, String text) throws IOException {
        assertThat(new String(take(channel, text.length()), UTF_8)).isEqualTo(text);
    }

    static void expectEnd(SocketChannel channel) throws IOException {
        assertThat(channel.read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }

    static void expectReset(SocketChannel channel) {
        assertThatThrownBy(() -> channel.read(ByteBuffer.allocate(1)))
                .isInstanceOf(SocketException.class)
                .hasMessage("Connection reset");
    }

    /** Writes to a channel that does not block, until it has been full for a while. Returns how much that took. */
    static int fill(SocketChannel channel, Selector selector, byte[] bytes) throws IOException {
        ByteBuffer source = ByteBuffer.wrap(bytes);
        SelectionKey key = channel.register(selector, OP_WRITE);
        do {
            channel.write(source);
            assertThat(source.hasRemaining()).as("the channel has a bound").isTrue();
        } while (selector.select(_ -> {}, 200) > 0);
        key.interestOps(0);
        return source.position();
    }

    /** A call on a thread of its own. */
    record Call<T>(Thread thread, FutureTask<T> task) {
        static <T> Call<T> start(Thread.Builder kind, Callable<T> call) {
            FutureTask<T> task = new FutureTask<>(call);
            return new Call<>(kind.start(task), task);
        }

        static <T> Call<T> start(Callable<T> call) {
            return start(Thread.ofPlatform().daemon(), call);
        }

        /** Returns once the call is asleep in the kernel or parked. */
        static <T> Call<T> blocked(Thread.Builder kind, Callable<T> call) {
            Call<T> started = start(kind, call);
            Await.until("the call to block", () -> started.task.isDone() || started.isWaiting());
            assertThat(started.task).isNotDone();
            return started;
        }

        private boolean isWaiting() {
            Set<String> waits = Set.of("park", "parkNanos", "wait", "accept", "read0", "write0");
            return Stream.of(thread.getStackTrace())
                    .anyMatch(frame -> waits.contains(frame.getMethodName()) || isInEpoll(frame));
        }

        private static boolean isInEpoll(StackTraceElement frame) {
            return frame.getClassName().endsWith(".EpollPoller")
                    && frame.getMethodName().equals("await");
        }

        T result() throws Exception {
            return task.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
        }

        Throwable failure() {
            Throwable thrown = catchThrowable(this::result);
            assertThat(thrown).isInstanceOf(ExecutionException.class);
            return thrown.getCause();
        }
    }
}
