package io.farwire.sim;

import io.farwire.verbs.Errno;

/** Something that must be closed, and before whatever it was made from. */
abstract class Resource implements AutoCloseable {
    final Simulation sim;
    final SimHost host;
    private final String kind;
    private final Resource[] parents;
    private final long lockedBytes;
    private int children;
    private boolean closed;

    Resource(String kind, SimHost host, long lockedBytes, Resource... parents) {
        this.sim = host.sim;
        this.host = host;
        this.kind = kind;
        this.parents = parents;
        this.lockedBytes = lockedBytes;
        for (Resource parent : parents) {
            parent.requireOpen();
        }
        host.lock(lockedBytes);
        for (Resource parent : parents) {
            parent.children++;
        }
        sim.audit.open.add(this);
    }

    abstract void destroy();

    boolean isSlowToClose() {
        return true;
    }

    final boolean isClosed() {
        return closed;
    }

    final void requireOpen() {
        require(!closed, "was used after it was closed");
    }

    final void require(boolean condition, String complaint) {
        if (!condition) {
            throw sim.audit.misuse(Errno.EINVAL, this + " " + complaint);
        }
    }

    /** As {@link #require}, for a mistake that a real card does not report at once. */
    final boolean expect(boolean condition, String complaint) {
        if (!condition) {
            sim.audit.misuse(this + " " + complaint);
        }
        return condition;
    }

    @Override
    public final void close() {
        if (closed) {
            return;
        }
        sim.agenda.race();
        if (isSlowToClose()) {
            sim.slowCall("the closing of " + this);
        }
        expect(children == 0, "was closed before something that was made from it");
        closed = true;
        destroy();
        for (Resource parent : parents) {
            parent.children--;
        }
        host.lock(-lockedBytes);
        sim.audit.open.remove(this);
        // The binding too closes all that it can before it throws.
        sim.called(host);
    }

    @Override
    public final String toString() {
        return "a " + kind + " of " + host;
    }
}
