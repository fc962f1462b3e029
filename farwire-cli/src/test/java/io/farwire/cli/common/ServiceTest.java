package io.farwire.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Address;
import io.farwire.Listener;
import io.farwire.Settings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code receive} and {@code serve} say as they start. The listener is a stand-in, so no port is opened. */
class ServiceTest {
    private static final String WARNING = "warning: there is no key";

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0:7000", "[::]:7000", "rdmacm://192.0.2.1:7000"})
    void listeningBeyondLoopbackWarnsUnlessThereIsAKey(String address) throws IOException {
        assertThat(announce(address, Settings.builder())).contains(WARNING, "--key-file", Service.LISTENING + address);
        assertThat(announce(address, Settings.builder().key(new byte[32]))).doesNotContain(WARNING);
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1:7000", "[::1]:7000"})
    void loopbackNeedsNoKey(String address) throws IOException {
        assertThat(announce(address, Settings.builder())).isEqualToIgnoringNewLines(Service.LISTENING + address);
    }

    private static String announce(String address, Settings.Builder settings) throws IOException {
        Listener listener = (Listener) Proxy.newProxyInstance(
                Listener.class.getClassLoader(), new Class<?>[] {Listener.class}, (_, _, _) -> Address.parse(address));
        PrintStream original = System.err;
        ByteArrayOutputStream captured = new ByteArrayOutputStream();
        System.setErr(new PrintStream(captured, true, UTF_8));
        try {
            Service.announce(listener, settings.build());
        } finally {
            System.setErr(original);
        }
        return captured.toString(UTF_8);
    }
}
