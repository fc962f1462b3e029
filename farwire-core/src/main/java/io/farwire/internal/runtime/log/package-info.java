/**
 * The library's log, which never throws.
 *
 * <p>Any thread may use it. It imports nothing else that is internal.
 */
package io.farwire.internal.runtime.log;
