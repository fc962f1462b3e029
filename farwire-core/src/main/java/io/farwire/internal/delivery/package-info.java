/**
 * Carries one connection over a changing set of paths, so that the layers above see one link that never fails. It keeps what was
 * sent until the peer has taken it, replays that when a path fails, cuts large transfers across the cards, and holds all remote
 * keys. Shared memory and plain TCP bypass it. Only the connection's loop may use what does not say otherwise.
 */
package io.farwire.internal.delivery;
