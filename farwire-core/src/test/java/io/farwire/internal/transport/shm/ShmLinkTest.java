package io.farwire.internal.transport.shm;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.transport.LinkContract;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ShmLinkTest extends LinkContract {
    @Override
    protected Transport transport() {
        return Transport.SHM;
    }

    @Override
    protected LinkFixture fixture(WaitPolicy policy) {
        return new LinkFixture(true, policy);
    }

    @Override
    protected RecordingEnd.Pair connect(LinkFixture on) {
        return FakeUpgradeHost.connect(on);
    }
}
