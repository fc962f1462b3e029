package io.farwire.internal.shm;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.link.LinkContract;
import io.farwire.internal.link.Probe;
import io.farwire.internal.link.Rig;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ShmLinkTest extends LinkContract {
    @Override
    protected Transport transport() {
        return Transport.SHM;
    }

    @Override
    protected Rig rig(WaitPolicy policy) {
        return new Rig(true, policy);
    }

    @Override
    protected Probe.Pair connect(Rig on) {
        return NoteTaker.connect(on);
    }
}
