package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.verbs.Errno;
import io.farwire.verbs.MemoryWindow;
import io.farwire.verbs.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/**
 * A memory window. Cards of type 2A, and Soft-RoCE, hold on to a queue pair while a window is bound to it. So a queue
 * pair that closes frees the windows that it bound last, and each is allocated again if it is needed again.
 */
final class VerbsMemoryWindow implements io.farwire.internal.transport.rdma.device.MemoryWindow {
    private final ProtectionDomain domain;
    private volatile @Nullable VerbsQueuePair lastPair;
    private @Nullable MemoryWindow window;
    private boolean closed;

    VerbsMemoryWindow(ProtectionDomain domain) {
        this.domain = domain;
        window = domain.allocateWindow();
    }

    /** Takes a lock only when the window changes hands. */
    MemoryWindow forBindingTo(VerbsQueuePair pair) {
        MemoryWindow ready = pair.equals(lastPair) ? window : null;
        return ready != null ? ready : moveTo(pair);
    }

    private synchronized MemoryWindow moveTo(VerbsQueuePair pair) {
        if (closed) {
            throw new DeviceException(Errno.EINVAL, "The window is closed.");
        }
        MemoryWindow ready = window != null ? window : VerbsFailures.get(domain::allocateWindow);
        window = ready;
        leavePair();
        pair.windows.add(this);
        lastPair = pair;
        return ready;
    }

    synchronized void release(VerbsQueuePair pair) {
        if (pair.equals(lastPair)) {
            free();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        free();
    }

    private void free() {
        MemoryWindow freed = window;
        leavePair();
        window = null;
        if (freed != null) {
            VerbsFailures.close(freed);
        }
    }

    private void leavePair() {
        VerbsQueuePair pair = lastPair;
        lastPair = null;
        if (pair != null) {
            pair.windows.remove(this);
        }
    }
}
