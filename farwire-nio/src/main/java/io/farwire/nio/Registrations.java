package io.farwire.nio;

import java.util.Arrays;
import java.util.stream.Stream;

/** Everyone who waits for one channel, and what they have to wait on at present. Any thread. */
final class Registrations {
    private static final PollRegistration[] NOBODY = {};
    private static final PollTarget NOTHING = new PollTarget() {};

    private volatile PollTarget subject = NOTHING;
    private volatile PollRegistration[] posts = NOBODY;
    private boolean closed;

    PollTarget subject() {
        return subject;
    }

    /** The descriptor of the subject before must stay open until {@link #close()}. */
    void watch(PollTarget next) {
        subject = next;
        for (PollRegistration post : posts) {
            post.reconsider();
            post.summon();
        }
    }

    synchronized void add(PollRegistration post) {
        if (closed) {
            post.abandon();
        } else {
            PollRegistration[] more = Arrays.copyOf(posts, posts.length + 1);
            more[posts.length] = post;
            posts = more;
        }
    }

    synchronized void remove(PollRegistration post) {
        posts = Stream.of(posts).filter(other -> !other.equals(post)).toArray(PollRegistration[]::new);
    }

    /** Wakes those who want an event that now holds. */
    void alert() {
        int events = subject.events();
        for (PollRegistration post : posts) {
            if (post.wanted(events) != 0) {
                post.summon();
            }
        }
    }

    /** Has every poller poll the subject before it next sleeps. Returns false if one is asleep already. */
    boolean heat() {
        boolean allAwake = true;
        for (PollRegistration post : posts) {
            allAwake &= post.heat();
        }
        return allAwake;
    }

    /** Once this returns, no poller has the subject's descriptor, which may then be closed. */
    synchronized void close() {
        closed = true;
        for (PollRegistration post : posts) {
            post.abandon();
        }
        posts = NOBODY;
    }
}
