package io.farwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.Address.Scheme;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            localhost:7000                  | AUTO   | localhost        | 7000
            rdma://192.0.2.1:0              | RDMA   | 192.0.2.1        | 0
            shm://db_1.example.:65535       | SHM    | db_1.example.    | 65535
            tcp://[::1]:1                   | TCP    | ::1              | 1
            rdmacm://[2001:DB8::1]:7000     | RDMACM | 2001:db8::1      | 7000
            ' RDMA:// Node-1 : 7000 / '     | RDMA   | node-1           | 7000
            \uFEFFtcp://host:7000/\u00A0    | TCP    | host             | 7000
            [FE80::1%enP1s0.5]:7000         | AUTO   | fe80::1%enP1s0.5 | 7000
            [fe80::1%25eth0]:7000           | AUTO   | fe80::1%eth0     | 7000
            [fe80::1%251]:7000              | AUTO   | fe80::1%251      | 7000
            [::ffff:192.0.2.1]:7000         | AUTO   | ::ffff:192.0.2.1 | 7000
            [::]:0                          | AUTO   | ::               | 0
            """)
    void everyFormIsReadAndWrittenBack(String text, Scheme scheme, String host, int port) {
        Address address = Address.parse(text);

        assertThat(address.scheme()).isEqualTo(scheme);
        assertThat(address.host()).isEqualTo(host);
        assertThat(address.port()).isEqualTo(port);
        assertThat(Address.parse(address.toString())).isEqualTo(address);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                 | Write the host and the port
            localhost          | Write the host and the port
            localhost:         | Write the host and the port
            [::1]              | Write the host and the port
            :7000              | 0.0.0.0
            *:7000             | 0.0.0.0
            ::1:7000           | in brackets
            [::1:7000          | in brackets
            tcp:host:7000      | scheme://host:port
            tcp:/host:7000     | scheme://host:port
            host:65536         | 0 to 65535
            host:-1            | 0 to 65535
            host:99999999999   | 0 to 65535
            host:http          | 0 to 65535
            rmda://host:1      | must be rdma, shm, tcp or rdmacm
            auto://host:1      | or left out
            host:1/path        | no path
            me@host:1          | not a host name
            two words:1        | not a host name
            a..b:1             | not a host name
            192.0.2.256:1      | not an IPv4 address
            10.1:1             | not an IPv4 address
            010.0.0.1:1        | no leading zeros
            [1::2::3]:1        | not an IPv6 address
            [fe80::1%]:1       | not an IPv6 address
            """)
    void aMistakeIsRefusedWithTheFix(String text, String advice) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Address.parse(text))
                .withMessageContainingAll('"' + text + '"', advice);
    }

    @Test
    void theConstructorChecksAsParsingDoes() {
        assertThatIllegalArgumentException().isThrownBy(() -> new Address(Scheme.TCP, "host", 65_536));
        assertThatIllegalArgumentException().isThrownBy(() -> new Address(Scheme.TCP, "[::1]", 1));
        assertThatIllegalArgumentException().isThrownBy(() -> new Address(Scheme.TCP, "", 1));
    }

    @Test
    void aRefusalCannotSteerATerminal() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Address.parse("a\033[2Jb:1"))
                .withMessageNotContaining("\033");
    }
}
