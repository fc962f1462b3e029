package io.farwire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Keeps the two guests of a {@link WireTest} in step, and gives each test its {@link Wire}. */
final class WireExtension implements BeforeEachCallback, AfterEachCallback, ParameterResolver {
    /** Both guests see this folder. Each module has its own, as each has its own JVM. */
    private static final Path SHARED =
            Path.of("/run/wire").resolve(Path.of("").toAbsolutePath().getFileName());

    @Override
    public void beforeEach(ExtensionContext test) {
        wire(test).barrier("start-of-test");
    }

    @Override
    public void afterEach(ExtensionContext test) {
        wire(test).end();
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext test) {
        return parameter.getParameter().getType() == Wire.class;
    }

    @Override
    public Wire resolveParameter(ParameterContext parameter, ExtensionContext test) {
        return wire(test);
    }

    private static Wire wire(ExtensionContext test) {
        UUID name = UUID.nameUUIDFromBytes(test.getUniqueId().getBytes(UTF_8));
        return new Wire(SHARED.resolve(name.toString()), Lab.host());
    }
}
