/** Our own cost on the RDMA path, over a stand-in for a card that completes work at once. */
@NullMarked
package io.farwire.benchmarks.standin;

import org.jspecify.annotations.NullMarked;
