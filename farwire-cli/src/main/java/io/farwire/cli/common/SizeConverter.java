package io.farwire.cli.common;

import io.farwire.internal.runtime.config.parse.Quantities;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads sizes as settings do: {@code 4096}, {@code 64k}, {@code 1 MiB}. */
public final class SizeConverter implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
        try {
            return Quantities.size(text);
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException("'" + text + "' is not a size. Write it as 4096, 64k or 1MiB.");
        }
    }
}
