import org.jspecify.annotations.NullMarked;

/** libibverbs and librdmacm, with no native code of its own. */
@NullMarked
@SuppressWarnings("module") // Its friends are built later.
module io.farwire.verbs {
    requires static org.jspecify;

    exports io.farwire.verbs;
    exports io.farwire.verbs.libc to
            io.farwire,
            io.farwire.cli;
}
