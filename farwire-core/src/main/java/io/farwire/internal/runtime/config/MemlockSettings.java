package io.farwire.internal.runtime.config;

import java.util.Optional;

/** The settings of registered memory. */
public record MemlockSettings(
        boolean onDemandPaging, Optional<Long> maxLocked, Optional<Long> maxLockedPerConnection) {}
