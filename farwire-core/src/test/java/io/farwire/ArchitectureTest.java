package io.farwire;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.farwire.internal.node.NodeFactory;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.spi.Adapters;
import io.farwire.testkit.Project;
import io.farwire.verbs.Errno;
import io.farwire.verbs.VerbsException;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
    private static final JavaClasses CORE = classesBeside(Node.class);
    private static final JavaClasses VERBS = classesBeside(VerbsException.class);

    private static final int MOST_FILES_IN_A_PACKAGE = 20;

    /** From the top. A package may depend only on those after it. */
    private static final List<String> LAYERS = List.of("""
        selftest node status handshake handshake.auth client
        connection.stream connection connection.mux connection.receive connection.rpc connection.rma connection.send
        lane lane.bulk lane.flow
        delivery delivery.encryption delivery.path
        transport.rdma transport.rdma.connect transport.rdma.link transport.rdma.rma transport.rdma.datapath
        transport.rdma.memory transport.rdma.route transport.rdma.probe transport.rdma.device.verbs transport.rdma.device
        transport.shm transport.tcp transport
        wire
        runtime.os runtime.blocking runtime.memory runtime.loop runtime.config runtime.config.parse
        runtime.stats runtime.concurrent runtime.failure runtime.log
        """.split("\\s+"));

    private static JavaClasses classesBeside(Class<?> type) {
        return new ClassFileImporter()
                .importUrl(type.getProtectionDomain().getCodeSource().getLocation());
    }

    private static String[] internal(List<String> names) {
        return names.stream().map(name -> "io.farwire.internal." + name).toArray(String[]::new);
    }

    /** The main sources of the published modules, without their descriptors. */
    private static List<Path> sources(String module) throws IOException {
        try (Stream<Path> files = Files.walk(Project.root().resolve("farwire-" + module + "/src/main/java"))) {
            return files.filter(file -> file.toString().endsWith(".java")
                            && !file.toString().endsWith("-info.java"))
                    .toList();
        }
    }

    @Test
    void eachPackageDependsOnlyOnThoseBelowIt() {
        classes()
                .that()
                .resideInAPackage("io.farwire.internal..")
                .should()
                .resideInAnyPackage(internal(LAYERS))
                .check(CORE);
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(internal(LAYERS.subList(layer, layer + 1)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(internal(LAYERS.subList(0, layer)))
                    .check(CORE);
        }
    }

    @Test
    void aboveTheTransportsOnlyTheRealPlatformNamesOne() {
        noClasses()
                .that()
                .resideInAnyPackage(internal(List.of("node", "handshake", "connection..", "lane..")))
                .and()
                .doNotHaveSimpleName("RealPlatform")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(internal(List.of("transport.*..", "runtime.os")))
                .check(CORE);
    }

    @Test
    void theBindingIsReachedOnlyThroughTheDeviceInterface() {
        noClasses()
                .that()
                .resideOutsideOfPackages(internal(List.of("transport.rdma.device.verbs")))
                .should()
                .dependOnClassesThat(resideInAnyPackage("io.farwire.verbs", "io.farwire.verbs.internal")
                        .and(not(equivalentTo(Errno.class))))
                .check(CORE);
    }

    /** It can corrupt the process on Broadcom, and makes a later poll enter the kernel on Intel. */
    @Test
    void noCompletionQueueIsEverResized() {
        noClasses()
                .should()
                .callMethod("io.farwire.verbs.CompletionQueue", "resize", "int")
                .check(CORE);
    }

    @Test
    void theApiReachesTheImplementationOnlyThroughTheFactory() {
        noClasses()
                .that()
                .resideInAPackage("io.farwire")
                .should()
                .dependOnClassesThat(resideInAPackage("io.farwire.*..").and(not(equivalentTo(NodeFactory.class))))
                .check(CORE);
    }

    @Test
    void theSpiReachesTheImplementationOnlyThroughItsFactory() {
        noClasses()
                .that()
                .resideInAPackage("io.farwire.spi")
                .and()
                .doNotBelongToAnyOf(Adapters.class)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.farwire.internal..")
                .check(CORE);
        noClasses().should().dependOnClassesThat().belongToAnyOf(Adapters.class).check(CORE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"netty", "nio", "micrometer"})
    void anAdapterNamesOnlyTheApiAndTheSpi(String module) throws IOException {
        assertThat(sources(module))
                .isNotEmpty()
                .allSatisfy(
                        file -> assertThat(file).content().doesNotContain("io.farwire.internal", "io.farwire.verbs"));
    }

    @Test
    void theCoreLinksNoNativeCodeOfItsOwn() {
        noClasses().should().dependOnClassesThat().belongToAnyOf(Linker.class).check(CORE);
    }

    @Test
    void onlyTheConfigPackagesKnowTheNamesOfSettings() {
        noClasses()
                .that()
                .resideInAPackage("io.farwire.internal..")
                .and()
                .resideOutsideOfPackages(internal(List.of("runtime.config..")))
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(AllSettings.class)
                .check(CORE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"core", "verbs", "netty", "nio", "micrometer", "cli"})
    void noTwoClassesOfAModuleShareAName(String module) throws IOException {
        assertThat(sources(module)).isNotEmpty().map(Path::getFileName).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"core", "nio"})
    void eachInternalPackageIsSmallAndSaysWhatItIsFor(String module) throws IOException {
        Map<Path, Long> packages = sources(module).stream()
                .filter(file -> file.toString().contains("/internal/"))
                .collect(groupingBy(Path::getParent, counting()));
        assertThat(packages).isNotEmpty().allSatisfy((folder, files) -> {
            assertThat(files).as("the files in %s", folder).isLessThanOrEqualTo(MOST_FILES_IN_A_PACKAGE);
            assertThat(folder.resolve("package-info.java")).exists();
        });
    }

    @Test
    void theLibrariesNeedNothingButTheJdkAndNoUnsafe() {
        String[] allowed = {
            "java..",
            "javax.crypto..",
            "javax.net.ssl",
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
    void theApiAndTheSpiShowNoInternalType() {
        assertThat(CORE.that(resideInAnyPackage("io.farwire", "io.farwire.spi")))
                .flatMap(type -> type.getCodeUnits())
                .filteredOn(unit -> unit.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(unit -> unit.getAllInvolvedRawTypes())
                .isNotEmpty()
                .noneMatch(type -> type.getPackageName().contains(".internal"));
    }
}
