/**
 * Bytes over a connection's messages, for {@code ByteStream} and the adapters.
 *
 * <p>One thread at a time may read, and one may write. It may import {@code connection} and what lies below that.
 */
package io.farwire.internal.connection.stream;
