package io.farwire.testkit;

import java.io.IOException;
import java.lang.foreign.Linker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** A processor whose C headers can be held against what Java assumes of them, on any machine. */
public enum Abi {
    NATIVE(System.getProperty("os.arch"), "cc"),
    AARCH64("aarch64", "aarch64-linux-gnu-gcc");

    private final String architecture;
    private final String compiler;

    Abi(String architecture, String compiler) {
        this.architecture = architecture;
        this.compiler = compiler;
    }

    /** The first step of the program that {@link #check} runs, with its argument. The JDK's own linker must not be misled. */
    public static void pretend(String architecture) {
        var _ = Linker.nativeLinker();
        System.setProperty("os.arch", architecture);
    }

    /** For that program. */
    public static void assume(String expression, long value) {
        System.out.printf("_Static_assert((long) (%1$s) == %2$dL, \"Java has %2$d for %1$s\");%n", expression, value);
    }

    /** Runs a program that is told it is on this processor, and compiles what it {@linkplain #assume assumes}. Returns that source. */
    public String check(Class<?> assumptions, List<String> headers, Path folder) throws IOException {
        String asserted = Child.run(
                Child.javaCommand(List.of(), assumptions, architecture).toArray(String[]::new));
        String included = headers.stream().map("#include <%s>\n"::formatted).collect(Collectors.joining());
        Path source = Files.writeString(folder.resolve("abi.c"), "#define _GNU_SOURCE\n" + included + asserted);
        Child.run(compiler, "-fsyntax-only", source.toString());
        return asserted;
    }
}
