package io.farwire.testkit;

import static org.junit.platform.commons.support.AnnotationSupport.findAnnotation;

import java.util.List;
import java.util.Optional;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;

/** Applies {@link OnlyOn} before anything runs. JUnit finds it as a service. */
public final class OnlyOnFilter implements PostDiscoveryFilter {
    @Override
    public FilterResult apply(TestDescriptor test) {
        boolean fits = mark(test).map(OnlyOnFilter::fitsThisMachine).orElse(true)
                && test.getParent().map(parent -> apply(parent).included()).orElse(true);
        return FilterResult.includedIf(fits);
    }

    private static Optional<OnlyOn> mark(TestDescriptor test) {
        return test.getSource().flatMap(source -> switch (source) {
            case MethodSource method -> findAnnotation(method.getJavaMethod(), OnlyOn.class);
            case ClassSource type -> findAnnotation(type.getJavaClass(), OnlyOn.class);
            default -> Optional.empty();
        });
    }

    /** With no device everything fits, so that the host can list what a guest should run. */
    private static boolean fitsThisMachine(OnlyOn mark) {
        return Lab.devices().isEmpty()
                || (List.of(mark.value()).contains(Lab.driver()) && (Lab.inGuest() || !mark.guest()));
    }
}
