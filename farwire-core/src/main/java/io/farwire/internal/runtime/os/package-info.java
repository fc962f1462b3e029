/**
 * Linux's system calls, through {@code java.lang.foreign}, and the pollers that loops wait in.
 *
 * <p>One thread at a time may use each object. It may import only {@code runtime}.
 */
package io.farwire.internal.runtime.os;
