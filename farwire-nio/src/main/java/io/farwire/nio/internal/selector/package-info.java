/**
 * Waiting for channels, and driving the loops of upgraded ones: by the thread that selects, reads or writes, and
 * otherwise by the progress thread. It may import {@code runtime}.
 */
package io.farwire.nio.internal.selector;
