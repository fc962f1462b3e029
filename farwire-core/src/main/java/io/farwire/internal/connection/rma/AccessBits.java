package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.internal.transport.RemoteWindow;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/** {@link Access} as the bits of an {@link RemoteWindow}, which are also those on the wire. */
final class AccessBits {
    static final int ALL = RemoteWindow.READ | RemoteWindow.WRITE | RemoteWindow.ATOMIC;

    private AccessBits() {}

    static int bit(Access access) {
        return switch (access) {
            case READ -> RemoteWindow.READ;
            case WRITE -> RemoteWindow.WRITE;
            case ATOMIC -> RemoteWindow.ATOMIC;
        };
    }

    static int bits(Access... rights) {
        return Arrays.stream(rights).mapToInt(AccessBits::bit).reduce(0, (all, one) -> all | one);
    }

    static Set<Access> of(int bits) {
        return Arrays.stream(Access.values())
                .filter(access -> (bits & bit(access)) != 0)
                .collect(Collectors.toUnmodifiableSet());
    }
}
