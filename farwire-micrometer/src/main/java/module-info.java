import org.jspecify.annotations.NullMarked;

/** Publishes a node's counters through Micrometer. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer names its module, and no more.
module io.farwire.micrometer {
    requires static org.jspecify;
    requires transitive io.farwire;
    requires transitive micrometer.core;

    exports io.farwire.micrometer;
}
