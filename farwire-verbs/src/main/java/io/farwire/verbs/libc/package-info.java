/**
 * The C library, for the binding, the core and the command: every call to it is linked here. It also has what keeps a full heap from
 * leaking a native object. It is not API, and imports nothing of Farwire's. Any thread may use it.
 */
package io.farwire.verbs.libc;
