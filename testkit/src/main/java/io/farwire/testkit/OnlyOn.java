package io.farwire.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Limits an {@link RdmaTest} or a {@link WireTest} to some drivers. On the others it is left out of the run, which is
 * not a skip. A test that needs a lab guest sets {@link #guest}.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface OnlyOn {
    /** The drivers to run on. */
    Driver[] value() default {Driver.RXE, Driver.SIW, Driver.HARDWARE};

    /** Whether the test also needs a lab guest, as one that removes a device does. */
    boolean guest() default false;
}
