package io.farwire.nio.agent;

import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.Set;

/** Installs the provider before a program starts. It runs on Java 17 too, where it only explains itself. */
public final class Agent {
    private static final String PROPERTY = "java.nio.channels.spi.SelectorProvider";
    private static final String PROVIDER = "io.farwire.nio.FarwireSelectorProvider";
    private static final int OLDEST_JAVA = 25;

    private Agent() {}

    public static void premain(String options, Instrumentation instrumentation) {
        String chosen = System.getProperty(PROPERTY, PROVIDER);
        int java = Runtime.version().feature();
        if (java < OLDEST_JAVA) {
            warn("This is Java " + java + ", and Farwire needs " + OLDEST_JAVA + ". Set JAVA_HOME to a newer one.");
        } else if (!chosen.equals(PROVIDER)) {
            warn("The program has a selector provider of its own, " + chosen + ".");
        } else {
            install(instrumentation);
        }
    }

    private static void install(Instrumentation instrumentation) {
        try {
            ClassLoader loader = ClassLoader.getSystemClassLoader();
            Class.forName("io.farwire.Node", false, loader);
            Set<Module> provider = Set.of(Class.forName(PROVIDER, false, loader).getModule());
            Map<String, Set<Module>> exports = Map.of("sun.nio.ch", provider, "jdk.internal.access", provider);
            instrumentation.redefineModule(Object.class.getModule(), Set.of(), exports, Map.of(), Set.of(), Map.of());
            System.setProperty(PROPERTY, PROVIDER);
        } catch (ClassNotFoundException | LinkageError | RuntimeException failure) {
            warn("Keep the jars of farwire-core and farwire-verbs beside farwire-nio's. " + failure);
        }
    }

    private static void warn(String why) {
        System.err.println("farwire: running on plain NIO. " + why);
    }
}
