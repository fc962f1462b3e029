package io.farwire;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.farwire.verbs.VerbsException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = classesBeside(Node.class);
    private static final JavaClasses VERBS = classesBeside(VerbsException.class);

    private static final String[] ABOVE_LINKS = internal("line", "region", "lane", "session", "handshake", "node");
    private static final String[] TRANSPORTS = internal("tcp", "shm", "rdma", "card", "route", "os");

    private static JavaClasses classesBeside(Class<?> type) {
        return new ClassFileImporter()
                .importUrl(type.getProtectionDomain().getCodeSource().getLocation());
    }

    private static String[] internal(String... names) {
        return List.of(names).stream()
                .map(name -> "io.farwire.internal." + name + "..")
                .toArray(String[]::new);
    }

    @Test
    void internalPackagesHaveNoCycle() {
        slices().matching("io.farwire.internal.(*)..").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void transportsKnowNothingOfWhatLiesAboveLinks() {
        noClasses()
                .that()
                .resideInAnyPackage(TRANSPORTS)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(ABOVE_LINKS)
                .check(CORE);
    }

    @Test
    void aboveLinksOnlyTheRealPlatformNamesATransport() {
        noClasses()
                .that()
                .resideInAnyPackage(ABOVE_LINKS)
                .and()
                .doNotHaveSimpleName("RealPlatform")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(TRANSPORTS)
                .check(CORE);
    }

    @Test
    void theBindingIsReachedOnlyThroughTheCardInterface() {
        noClasses()
                .that()
                .resideOutsideOfPackages(internal("card.verbs"))
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.farwire.verbs..")
                .check(CORE);
    }

    @Test
    void theLibrariesNeedNothingButTheJdkAndNoUnsafe() {
        String[] allowed = {
            "java..",
            "javax.crypto..",
            "jdk.jfr",
            "com.sun.management",
            "org.jspecify.annotations",
            "io.farwire.verbs.."
        };
        classes().should().onlyDependOnClassesThat().resideInAnyPackage(allowed).check(VERBS);
        classes()
                .that()
                .resideInAPackage("io.farwire..")
                .should()
                .onlyDependOnClassesThat(resideInAPackage("io.farwire..").or(resideInAnyPackage(allowed)))
                .check(CORE);
    }

    @Test
    void theLibrariesHaveNoStaticVariableAndNeverExit() {
        for (JavaClasses library : List.of(CORE, VERBS)) {
            fields().that().areStatic().should().beFinal().check(library);
            noClasses().should().callMethod(System.class, "exit", int.class).check(library);
        }
    }

    @Test
    void theApiShowsNoInternalType() {
        assertThat(CORE.that(resideInAPackage("io.farwire")))
                .flatMap(type -> type.getCodeUnits())
                .filteredOn(unit -> unit.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(unit -> unit.getAllInvolvedRawTypes())
                .isNotEmpty()
                .noneMatch(type -> type.getPackageName().contains(".internal"));
    }
}
