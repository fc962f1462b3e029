package io.farwire.internal.region;

import io.farwire.Access;
import io.farwire.internal.link.Exposure;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/** {@link Access} as the bits of an {@link Exposure}, which are also those on the wire. */
final class Rights {
    static final int ALL = Exposure.READ | Exposure.WRITE | Exposure.ATOMIC;

    private Rights() {}

    static int bit(Access access) {
        return switch (access) {
            case READ -> Exposure.READ;
            case WRITE -> Exposure.WRITE;
            case ATOMIC -> Exposure.ATOMIC;
        };
    }

    static int bits(Access... rights) {
        return Arrays.stream(rights).mapToInt(Rights::bit).reduce(0, (all, one) -> all | one);
    }

    static Set<Access> of(int bits) {
        return Arrays.stream(Access.values())
                .filter(access -> (bits & bit(access)) != 0)
                .collect(Collectors.toUnmodifiableSet());
    }
}
