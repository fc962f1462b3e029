package io.farwire.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks tests that run at once in two lab guests joined by a wire, on rxe and on siw. Use it beside {@code @Test}, and
 * take a {@link Wire} parameter to tell the hosts apart. The two guests start and end each test together.
 */
@Tag("wire")
@ExtendWith(WireExtension.class)
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface WireTest {}
