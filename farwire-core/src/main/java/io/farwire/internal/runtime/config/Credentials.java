package io.farwire.internal.runtime.config;

import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/** What an end proves itself with. The suppliers read files, so no loop may call them. */
public sealed interface Credentials {
    Credentials NONE = new None();

    /** Anyone may connect, and nothing is encrypted. */
    record None() implements Credentials {}

    /** The ends must have one of these in common. */
    record Keys(Supplier<List<byte[]>> current) implements Credentials {}

    /** Each end must trust the other's certificate. */
    record Certificates(Supplier<SSLContext> current) implements Credentials {}
}
