/**
 * The provider's settings, log and threads, and its budget of descriptors. It imports no other package of the provider.
 */
package io.farwire.nio.internal.runtime;
