package io.farwire.internal.transport.tcp;

import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class NativeTcpTest extends TcpContract {
    NativeTcpTest() {
        super(true);
    }
}
