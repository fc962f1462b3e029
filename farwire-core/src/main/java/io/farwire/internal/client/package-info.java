/**
 * The client that reconnects. {@code Dialer} keeps a connection to one of the addresses, and {@code PendingCalls} sends the requests on it
 * and decides which may be repeated. It uses a connection only through the API.
 *
 * <p>It may import {@code connection} and what lies below that. Only the client's loop may use what does not say otherwise.
 */
package io.farwire.internal.client;
