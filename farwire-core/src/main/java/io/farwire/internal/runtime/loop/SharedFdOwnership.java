package io.farwire.internal.runtime.loop;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lets one loop at a time watch a descriptor that many share. It is for loops that are too many to wake for each
 * event, and of which none is ever left unpolled. Linux also allows a descriptor only 500 paths through nested pollers.
 */
public final class SharedFdOwnership {
    private final Map<Integer, LinkedHashSet<Member>> members = new HashMap<>();

    synchronized Poller.Watch join(EventLoop loop, int descriptor, Runnable onReadable) {
        Member member = new Member(loop, descriptor, onReadable);
        if (!members.containsKey(descriptor)) {
            member.takeOver();
        }
        members.computeIfAbsent(descriptor, _ -> new LinkedHashSet<>()).add(member);
        return member;
    }

    private synchronized void leave(Member member) {
        var queue = Objects.requireNonNull(members.get(member.descriptor));
        boolean wasOnDuty = queue.getFirst().equals(member);
        queue.remove(member);
        if (queue.isEmpty()) {
            members.remove(member.descriptor);
        } else if (wasOnDuty) {
            Member next = queue.getFirst();
            // A loop that refuses is closing, and hands the duty on as it does.
            var _ = next.loop.submit(next::takeOver);
        }
    }

    private final class Member implements Poller.Watch {
        final EventLoop loop;
        final int descriptor;
        private final Runnable onReadable;
        private Poller.@Nullable Watch watch;
        private boolean closed;

        Member(EventLoop loop, int descriptor, Runnable onReadable) {
            this.loop = loop;
            this.descriptor = descriptor;
            this.onReadable = onReadable;
        }

        void takeOver() {
            if (!closed) {
                watch = loop.poller().watch(descriptor, onReadable);
            }
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                if (watch != null) {
                    watch.close();
                }
                leave(this);
            }
        }
    }
}
