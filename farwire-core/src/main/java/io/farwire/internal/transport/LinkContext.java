package io.farwire.internal.transport;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Hello;

/**
 * What a transport is given for one connection.
 *
 * @param hello this end's, which states the receive limits that the link must honour
 * @param counters the connection's, for posts, completions and registered bytes
 */
public record LinkContext(EventLoop loop, Hello hello, Counters counters) {}
