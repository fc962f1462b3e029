package io.farwire.integration;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * A program with a class path of its own, from the pom and the sources in a folder of this module. It is fetched and
 * built on first use, so that a build which does not run it pays nothing. It also gets a class-data archive, which
 * spares each of its JVMs most of its start: that takes minutes in an emulated guest.
 */
public final class Application {
    /** A small run that loads the classes which a real one will. */
    interface Rehearsal {
        void run(Launcher launcher, Path scratch) throws IOException;
    }

    private static final String LIST_LIBRARIES =
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";

    private final Path folder;
    private final Path libraries;
    private final Path jar;
    private final Path archive;
    private final Rehearsal rehearsal;

    Application(String name, Rehearsal rehearsal) {
        this.folder = Project.root().resolve("integration").resolve(name);
        this.libraries = folder.resolve("target/libraries");
        this.jar = folder.resolve("target/program.jar");
        this.archive = folder.resolve("target/classes-" + Runtime.version() + ".jsa");
        this.rehearsal = rehearsal;
    }

    /** Prepares them all for a lab guest, which has no network. */
    public static void main(String[] arguments) throws IOException {
        Kafka.APPLICATION.prepare();
        Spark.APPLICATION.prepare();
    }

    void prepare() throws IOException {
        if (isCurrent()) {
            return;
        }
        Child.run("rm", "-rf", folder.resolve("target").toString());
        Path scratch = Files.createDirectories(folder.resolve("target/scratch"));
        var maven =
                new ProcessBuilder("mvn", "--batch-mode", "--quiet", LIST_LIBRARIES, "-Dmdep.outputFile=" + libraries);
        Launcher.finish(Child.start(maven.directory(folder.toFile())));
        compile(scratch.resolve("classes"));
        rehearsal.run(
                Launcher.plain().quick().withJvmFlags("'-XX:DumpLoadedClassList=" + scratch + "/%p.list'"), scratch);
        archiveClassesListedIn(scratch);
        Child.run("rm", "-rf", scratch.toString());
    }

    String classPath() {
        try {
            return jar + ":" + Files.readString(libraries);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The launcher, with the archive once there is one. */
    Launcher archived(Launcher launcher) {
        return Files.exists(archive) ? launcher.withJvmFlags("'-XX:SharedArchiveFile=" + archive + "'") : launcher;
    }

    private boolean isCurrent() throws IOException {
        long built = archive.toFile().lastModified();
        return Stream.concat(files(folder.resolve("src"), ".java").stream(), Stream.of(folder.resolve("pom.xml")))
                .allMatch(source -> source.toFile().lastModified() < built);
    }

    private void compile(Path classes) throws IOException {
        var javac = new ArrayList<>(List.of("-proc:none", "-d", classes.toString(), "-cp", classPath()));
        files(folder.resolve("src"), ".java").forEach(source -> javac.add(source.toString()));
        tool("javac", javac);
        tool("jar", List.of("--create", "--file", jar.toString(), "-C", classes.toString(), "."));
    }

    /** Merges the lists of several JVMs, without the numbers that each gave to its classes. */
    private void archiveClassesListedIn(Path scratch) throws IOException {
        Set<String> merged = new LinkedHashSet<>();
        for (Path list : files(scratch, ".list")) {
            Files.readAllLines(list).stream()
                    .filter(line -> line.startsWith("@lambda") || line.matches("\\S+ id: \\d+"))
                    .forEach(line -> merged.add(line.replaceFirst(" id: \\d+$", "")));
        }
        Path all = Files.write(scratch.resolve("all"), merged);
        Path draft = scratch.resolve("archive");
        List<String> dump =
                List.of("-XX:SharedClassListFile=" + all, "-XX:SharedArchiveFile=" + draft, "-cp", classPath());
        Launcher.finish(Launcher.plain().java(dump, "-Xshare:dump"));
        Files.move(draft, archive);
    }

    private static void tool(String name, List<String> arguments) {
        ToolProvider tool = ToolProvider.findFirst(name).orElseThrow();
        if (tool.run(System.out, System.err, arguments.toArray(String[]::new)) != 0) {
            throw new IllegalStateException(name + " failed, and has said why.");
        }
    }

    static List<Path> files(Path under, String ending) throws IOException {
        try (Stream<Path> all = Files.walk(under)) {
            return all.filter(file -> file.toString().endsWith(ending)).sorted().toList();
        }
    }
}
