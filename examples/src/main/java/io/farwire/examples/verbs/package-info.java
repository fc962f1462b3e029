/** Programs on farwire-verbs alone, which talk to rdma-core's own C examples. */
@NullMarked
package io.farwire.examples.verbs;

import org.jspecify.annotations.NullMarked;
