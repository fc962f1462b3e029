/**
 * Makes the failures that an application is told, out of whatever was thrown.
 *
 * <p>Any thread may use it. It imports nothing else that is internal.
 */
package io.farwire.internal.runtime.failure;
