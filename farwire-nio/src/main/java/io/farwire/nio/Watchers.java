package io.farwire.nio;

import java.util.Arrays;
import java.util.stream.Stream;

/** Everyone who waits for one channel, and what they have to wait on at present. Any thread. */
final class Watchers {
    private static final Post[] NOBODY = {};
    private static final Pollable NOTHING = new Pollable() {};

    private volatile Pollable subject = NOTHING;
    private volatile Post[] posts = NOBODY;
    private boolean closed;

    Pollable subject() {
        return subject;
    }

    /** The descriptor of the subject before must stay open until {@link #close()}. */
    void watch(Pollable next) {
        subject = next;
        for (Post post : posts) {
            post.reconsider();
            post.summon();
        }
    }

    synchronized void add(Post post) {
        if (closed) {
            post.abandon();
        } else {
            Post[] more = Arrays.copyOf(posts, posts.length + 1);
            more[posts.length] = post;
            posts = more;
        }
    }

    synchronized void remove(Post post) {
        posts = Stream.of(posts).filter(other -> !other.equals(post)).toArray(Post[]::new);
    }

    /** Wakes those who want an event that now holds. */
    void alert() {
        int events = subject.events();
        for (Post post : posts) {
            if (post.wanted(events) != 0) {
                post.summon();
            }
        }
    }

    /** Has every lookout poll the subject before it next sleeps. Returns false if one is asleep already. */
    boolean heat() {
        boolean allAwake = true;
        for (Post post : posts) {
            allAwake &= post.heat();
        }
        return allAwake;
    }

    /** Once this returns, no lookout has the subject's descriptor, which may then be closed. */
    synchronized void close() {
        closed = true;
        for (Post post : posts) {
            post.abandon();
        }
        posts = NOBODY;
    }
}
