import org.jspecify.annotations.NullMarked;

/** libibverbs and librdmacm, with no native code of its own. */
@NullMarked
module io.farwire.verbs {
    requires static org.jspecify;

    exports io.farwire.verbs;
}
