package io.farwire.internal.runtime.config;

import static io.farwire.internal.runtime.config.SettingsTest.isolated;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.internal.runtime.config.parse.AllSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AmbiguousValuesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "eth0,eth1",
                "eth0;eth1",
                "eth0; eth1",
                "eth0 eth1",
                "eth0 , eth1 ;",
                "eth0, eth1 # fast ; eth2 (slow)",
                "\"eth0 ; eth1\" # both",
                "eth0,\\\n  eth1",
                "eth0 \\\n  eth1",
                "eth0, eth1 # C:\\\n\n",
                "eth0, eth1 # one \\\n# two"
            })
    void aDocumentedListStaysAList(String value) throws IOException {
        assertThat(read("rdma.interfaces = " + value).get(AllSettings.RDMA_INTERFACES))
                .containsExactly("eth0", "eth1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rdma.interfaces | eth0 ; comment            | ; | eth0, comment
            rdma.interfaces | eth0\t;comment            | ; | eth0, comment
            rdma.interfaces | ; eth0                    | ; | eth0
            rdma.interfaces | eth0# comment             | # | eth0#, comment
            rdma.interfaces | eth0,#eth1                | # | eth0, #eth1
            rdma.interfaces | eth0 ! comment            | ! | eth0, !, comment
            rdma.interfaces | eth0 -- comment           | - | eth0, --, comment
            rdma.interfaces | eth0 (fast)               | ( | eth0, (fast)
            rdma.interfaces | [eth0, eth1]              | [ | [eth0, eth1]
            rdma.interfaces | eth0; loops=2             | = | eth0, loops=2
            rdma.device     | mlx5_0#old                | # | mlx5_0#old
            """)
    void aLineWithTwoMeaningsIsRefusedAndQuotesKeepItsValue(String name, String value, String mark, String whole)
            throws IOException {
        assertRefused(
                "# Settings\n" + name + " = " + value,
                "\"" + mark + "\" in line 2 of " + folder.resolve("farwire.properties"),
                "part of the value of " + name,
                "in quotes",
                "start the comment with a space and #");
        assertThat(read(name + " = \"" + value + "\"")).hasToString("Settings[" + name + " = " + whole + "]");
    }

    @Test
    void aListOfKnownWordsKeepsItsSemicolonsAndRefusesAComment() throws IOException {
        assertThat(read("transports = rdma ; tcp\nrdma.networks = 10.1.0.0/16 ; 10.2.0.0/16"))
                .hasToString("Settings[transports = rdma, tcp; rdma.networks = 10.1.0.0/16, 10.2.0.0/16]");
        assertRefused("transports = rdma ; fast", "line 1 of");
        assertRefused("loops = 2 ; two", "line 1 of");
    }

    @Test
    void aCommentAfterAKeyFileIsNotTakenForItsName() throws IOException {
        Files.writeString(folder.resolve("a ; b"), "0123456789abcdef");

        assertRefused("key-file = a ; b", "line 1 of", "two ways");
        assertThat(read("key-file = 'a ; b'").secrets()).hasSize(1);
    }

    @Test
    void aBackslashNeverSwallowsALineOrJoinsTwoNames() {
        assertRefused("loops = 2 # see C:\\\nkey-file = k", "backslash that ends line 1 of", "continues the comment");
        assertRefused("rdma.interfaces = eth0, \\\n# eth1, \\\neth2", "backslash that ends line 2 of");
        assertRefused("rdma.interfaces = eth0, \\\nkey-file = k", "\"=\" in line 1 of");
        assertRefused("rdma.interfaces = eth0\\\n  eth1", "backslash that ends line 1 of", "a comma");
    }

    @Test
    void anyIsNotTheNameOfAnInterface() {
        assertRefused("rdma.interfaces = eth0, any", "line 1 of", "any alone", "without the word any");
        assertRefused("rdma.interfaces = any;", "line 1 of", "any alone");
    }

    @ParameterizedTest
    @ValueSource(strings = {"eth0 # comment", "eth0 ; comment"})
    void aCommentInAVariableOrAPropertyIsRefused(String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of(), Map.of("FARWIRE_RDMA_INTERFACES", value))::build)
                .withMessageContainingAll("variable FARWIRE_RDMA_INTERFACES", "two ways", "in quotes");
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of("farwire.rdma.interfaces", value), Map.of())::build)
                .withMessageContainingAll("property farwire.rdma.interfaces", "two ways", "in quotes");
    }

    @Test
    void whatCannotBeACommentIsReadOutsideTheFile() throws IOException {
        Path keys = Files.writeString(folder.resolve("a #1 ; b"), "0123456789abcdef");
        var environment = Map.of("FARWIRE_TRANSPORTS", "rdma ; tcp", "FARWIRE_KEY_FILE", keys.toString());

        assertThat(isolated(Map.of("farwire.rdma.device", "'a#1'"), environment)
                        .set("rdma.interfaces", "eth0 ; eth1")
                        .build())
                .hasToString("Settings[transports = rdma, tcp; key-file = " + keys
                        + "; rdma.device = a#1; rdma.interfaces = eth0, eth1; shared keys: 1]");
    }

    @Test
    void namesMayHaveTheUsualPunctuation() throws IOException {
        assertThat(read("rdma.interfaces = bond0.100 br-lan eth0:1 ib_0").get(AllSettings.RDMA_INTERFACES))
                .containsExactly("bond0.100", "br-lan", "eth0:1", "ib_0");
    }

    private void assertRefused(String content, String... parts) {
        assertThatIllegalArgumentException().isThrownBy(() -> read(content)).withMessageContainingAll(parts);
    }

    private Config read(String content) throws IOException {
        return isolated()
                .file(Files.writeString(folder.resolve("farwire.properties"), content))
                .build();
    }
}
