package io.farwire.internal.runtime.os;

/** What the JVM says it runs on. */
final class HostPlatform {
    private static final String ARCH = System.getProperty("os.arch", "");

    static final boolean X86_64 = ARCH.equals("amd64") || ARCH.equals("x86_64");
    static final boolean SUPPORTED =
            System.getProperty("os.name", "").equals("Linux") && (X86_64 || ARCH.equals("aarch64"));

    private HostPlatform() {}
}
