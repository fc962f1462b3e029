/**
 * The table of settings, and the readers of values, settings files, key files and the environment.
 *
 * <p>It runs on the thread that builds the settings, and imports only the log.
 */
package io.farwire.internal.runtime.config.parse;
