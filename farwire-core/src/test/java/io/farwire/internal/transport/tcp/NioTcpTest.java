package io.farwire.internal.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.testkit.Child;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class NioTcpTest extends TcpContract {
    NioTcpTest() {
        super(false);
    }

    @Test
    void withNativeOffNothingThatLinksNativeCodeIsLoaded() {
        assertThat(classesLoaded("false")).contains("NioSocketFactory").doesNotContain("os.Kernel", "DowncallLinker");
        assertThat(classesLoaded("true")).contains("os.Kernel", "DowncallLinker");
    }

    @Test
    void offLinuxTheSelectorIsUsedWhateverTheSettingSays() {
        assertThat(classesLoaded("true", "-Dos.name=Plan9"))
                .contains("NioSocketFactory")
                .doesNotContain("os.Kernel");
    }

    private static String classesLoaded(String useNative, String... flags) {
        List<String> command = new ArrayList<>(List.of(flags));
        command.add("-Xlog:class+load");
        try (Child child = Child.start(Child.javaCommand(command, Meet.class, useNative))) {
            return child.awaitSuccess().stdout();
        }
    }

    static final class Meet {
        private Meet() {}

        public static void main(String[] arguments) throws Exception {
            try (LinkFixture fixture = new LinkFixture(Boolean.parseBoolean(arguments[0]), WaitPolicy.SLEEP)) {
                meet(fixture);
            }
        }
    }
}
