/** What the tests of every module share. */
@NullMarked
package io.farwire.testkit;

import org.jspecify.annotations.NullMarked;
