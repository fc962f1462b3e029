package io.farwire.verbs.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A shared library, loaded on first use and for good. Failing to load is an answer, not an exception. */
public final class Library {
    static final Library C = new Library(null, "");
    public static final Library VERBS = new Library(
            System.getProperty("farwire.verbs.library", "libibverbs.so.1"),
            "libibverbs1 and ibverbs-providers (Debian, Ubuntu) or libibverbs (Red Hat)");
    public static final Library CM = new Library(
            System.getProperty("farwire.verbs.cm.library", "librdmacm.so.1"),
            "librdmacm1 (Debian, Ubuntu) or librdmacm (Red Hat)");

    private final SymbolLookup symbols;
    private final @Nullable String problem;

    @SuppressWarnings("restricted") // Loading these libraries is what the module is for.
    private Library(@Nullable String file, String packages) {
        SymbolLookup found = _ -> Optional.empty();
        String why = unsupportedPlatform();
        if (why == null) {
            try {
                found = file == null
                        ? Linker.nativeLinker().defaultLookup()
                        : SymbolLookup.libraryLookup(file, Arena.global());
            } catch (IllegalCallerException e) {
                why = "the JVM denies native access. Start it with --enable-native-access=io.farwire.verbs,"
                        + " or =ALL-UNNAMED on the class path.";
            } catch (IllegalArgumentException | UnsupportedOperationException e) {
                why = file + " cannot be loaded. Install " + packages + ".";
            }
        }
        symbols = found;
        problem = why;
    }

    private static @Nullable String unsupportedPlatform() {
        String system = System.getProperty("os.name", "");
        String architecture = System.getProperty("os.arch", "");
        return system.equals("Linux")
                        && Set.of("amd64", "aarch64", "ppc64le", "riscv64").contains(architecture)
                ? null
                : "RDMA needs 64-bit Linux, and this is " + system + " on " + architecture + ".";
    }

    /** Why the library cannot be used, as the words after "because". */
    public Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    /** The symbol's address, or 0. */
    long find(String symbol) {
        return symbols.find(symbol).map(MemorySegment::address).orElse(0L);
    }
}
