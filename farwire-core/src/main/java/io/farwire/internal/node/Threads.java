package io.farwire.internal.node;

/** Makes a node's threads. They outlive whoever happens to start them, so they inherit nothing that could keep it. */
final class Threads {
    private Threads() {}

    static Thread daemon(String name, Runnable work) {
        Thread thread = Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(work);
        thread.setContextClassLoader(Threads.class.getClassLoader());
        return thread;
    }
}
