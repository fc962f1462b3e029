package io.farwire.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs {@link HeapFaultProgram} in a process of its own, with the JDK's logger. */
class HeapFaultTest {
    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void bothNodesOutliveAFailureOfEachAllocationInTurn(String scheme) {
        try (Child trial = Child.java(HeapFaults.class, "HeapFaultProgram", scheme + "://127.0.0.1:0")) {
            assertThat(trial.awaitExit(Duration.ofMinutes(3))).as("%s", trial).isZero();
            assertThat(trial.stdout().lines()).singleElement().asString().matches("Struck [2-9]\\d\\d");
        }
    }
}
