package io.farwire.internal.delivery;

import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess.Registration;

/** One-sided operations over whichever cards a connection has. They name a range and an offset, never an address or a key. */
public interface RemoteMemory {
    /** For a connection that can never have a card. */
    RemoteMemory NONE = new RemoteMemory() {
        @Override
        public boolean hasCard() {
            return false;
        }

        @Override
        public Registration register(long range, GatherList parts, boolean cardWrites) {
            return Registration.REFUSED;
        }

        @Override
        public boolean start(RangeTransfer transfer) {
            throw new IllegalStateException("There is no card.");
        }

        @Override
        public void giveUp(RangeTransfer transfer) {
            throw new IllegalStateException("There is no card.");
        }

        @Override
        public boolean canOffer(Memory memory, long length) {
            return false;
        }

        @Override
        public void expose(Exposure exposure) {
            exposure.opened();
        }

        @Override
        public void withdraw(Exposure exposure) {
            exposure.withdrawn();
        }
    };

    /** Whether there is one just now. */
    boolean hasCard();

    /** Whether some card can move bytes between the parts and the peer's range. It registers them if need be. */
    Registration register(long range, GatherList parts, boolean cardWrites);

    /** Returns true once all of it is on its way. Otherwise call it again after {@link Link.Receiver#onSpace}. */
    boolean start(RangeTransfer transfer);

    /** Leaves out the rest of a transfer that has begun, in place of calling {@link #start} again. */
    void giveUp(RangeTransfer transfer);

    /** Whether so much of this memory can be exposed for one message, which must cost no registration. */
    boolean canOffer(Memory memory, long length);

    /** Opens a range to the peer's cards, also to those that join later. The outcome may be reported before this returns. */
    void expose(Exposure exposure);

    /** Ends an exposure that has opened, and that the peer has stopped using. It may be reported before this returns. */
    void withdraw(Exposure exposure);
}
