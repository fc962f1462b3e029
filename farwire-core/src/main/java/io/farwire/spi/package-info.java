/**
 * What an adapter needs beyond the API, to run Farwire inside another framework: loops that the framework's threads
 * drive, and connections with the manners of a socket. {@link io.farwire.spi.Adapters} makes everything here.
 *
 * <p>Applications do not need this package, and it may change in any release. Farwire implements its interfaces, apart
 * from those that say otherwise.
 */
package io.farwire.spi;
