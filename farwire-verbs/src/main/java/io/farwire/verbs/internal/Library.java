package io.farwire.verbs.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A shared library, loaded on first use. Failing to load is an answer, not an exception, and the next use tries again,
 * since the process may only have been out of descriptors.
 */
public final class Library {
    static final Library C = new Library(null, "", false);

    public static final Library VERBS = new Library(
            System.getProperty("farwire.verbs.library", "libibverbs.so.1"),
            "libibverbs1 and ibverbs-providers (Debian, Ubuntu) or libibverbs (Red Hat)",
            false);

    /** Only {@link CmUsers} unloads it. */
    public static final Library CM = new Library(
            System.getProperty("farwire.verbs.cm.library", "librdmacm.so.1"),
            "librdmacm1 (Debian, Ubuntu) or librdmacm (Red Hat)",
            true);

    private record Loaded(SymbolLookup symbols, Arena arena) {}

    private final @Nullable String file;
    private final String packages;
    private final boolean unloadable;

    private volatile @Nullable Loaded loaded;

    private Library(@Nullable String file, String packages, boolean unloadable) {
        this.file = file;
        this.packages = packages;
        this.unloadable = unloadable;
    }

    /** Why the library cannot be used, as the words after "because". */
    public Optional<String> problem() {
        return loaded != null ? Optional.empty() : Optional.ofNullable(load());
    }

    // Loading these libraries is what the module is for, and unload() closes the arena.
    @SuppressWarnings({"restricted", "MustBeClosedChecker"})
    private synchronized @Nullable String load() {
        String unsupported = unsupportedPlatform();
        if (loaded != null || unsupported != null) {
            return unsupported;
        }
        try {
            Arena arena = unloadable ? Arena.ofShared() : Arena.global();
            loaded = new Loaded(
                    file == null ? Linker.nativeLinker().defaultLookup() : SymbolLookup.libraryLookup(file, arena),
                    arena);
            return null;
        } catch (IllegalCallerException e) {
            return "the JVM denies native access. Start it with --enable-native-access=io.farwire.verbs,"
                    + " or =ALL-UNNAMED on the class path.";
        } catch (IllegalArgumentException | UnsupportedOperationException e) {
            return file + " cannot be loaded. Install " + packages + ".";
        }
    }

    private static @Nullable String unsupportedPlatform() {
        String system = System.getProperty("os.name", "");
        String architecture = System.getProperty("os.arch", "");
        return system.equals("Linux")
                        && Set.of("amd64", "aarch64", "ppc64le", "riscv64").contains(architecture)
                ? null
                : "RDMA needs 64-bit Linux, and this is " + system + " on " + architecture + ".";
    }

    /** The symbol's address, or 0. */
    long find(String symbol) {
        Loaded library = problem().isPresent() ? null : loaded;
        return library == null
                ? 0
                : library.symbols.find(symbol).map(MemorySegment::address).orElse(0L);
    }

    /** Lets go of the library. Returns whether that unloaded it, which it does unless other code has loaded it too. */
    synchronized boolean unload() {
        Loaded library = loaded;
        if (library == null || file == null) {
            return false;
        }
        loaded = null;
        library.arena.close();
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(file).address();
            Function.Result other = Function.DLOPEN.call(name, Constants.RTLD_LAZY | Constants.RTLD_NOLOAD);
            if (!other.failed()) {
                Function.DLCLOSE.call(other.value());
            }
            return other.failed();
        }
    }
}
