/**
 * Connecting and accepting. A client and a server find out here whether both run the provider, and choose a backend.
 * It may import {@code backend} and what lies below that.
 */
package io.farwire.nio.internal.upgrade;
