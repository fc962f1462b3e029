package io.farwire.internal.transport;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.memory.Memory;

/** A range opened to one peer: a memory window, or a registration of its own. Its owner holds a reference, and reuses it. */
public interface RemoteWindow {
    int READ = 1;
    int WRITE = 2;
    int ATOMIC = 4;

    /** The most that ConnectX binds to one window. A longer range is opened in parts of this size. */
    long LARGEST_WINDOW_BYTES = 1L << 31;

    /** What a range is for. */
    enum Purpose {
        GRANT,
        ARENA,
        /** It lasts for one message, and so is not worth a registration. */
        MESSAGE
    }

    Purpose purpose();

    Memory memory();

    /** In the slab. */
    long offset();

    /** At least one byte. */
    long length();

    /** A sum of the constants above. A card without atomics ignores that one. */
    int rights();

    /** The peer can use these, once it learns them from a frame. {@code handle} is the link's, for withdrawing. */
    void exposed(long address, int key, int handle);

    /** What {@link #exposed} was given. */
    int handle();

    /** It could not be opened. The failure names the cause and the fix. */
    void refused(FarwireException failure);

    /** No access can land any more. */
    void withdrawn();
}
