package io.farwire.internal.delivery;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteWindow;
import java.util.ArrayList;
import java.util.List;

/** A range of this end's memory that the peer's cards may reach, with a memory window on each path. Its owner reuses it. */
public abstract class Exposure {
    enum State {
        OPENING,
        OPEN,
        WITHDRAWING
    }

    final List<Exposures.Window> windows = new ArrayList<>(0);
    State state = State.OPENING;

    /** Its place among those that are open. */
    int index;

    protected Exposure() {}

    /** The name by which the peer's frames and transfers refer to it. */
    public abstract long id();

    public abstract Memory memory();

    /** In the slab. */
    public abstract long offset();

    public abstract long length();

    /** As {@link RemoteWindow#rights()}. */
    public abstract int rights();

    public abstract RemoteWindow.Purpose purpose();

    /** It can now be described to the peer. */
    protected abstract void opened();

    /** No card can open it. A grant is never refused, since frames can serve it. */
    protected void refused() {}

    /** No access can land any more. */
    protected abstract void withdrawn();
}
