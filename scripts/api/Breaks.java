import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChange;
import japicmp.model.JApiCompatibilityChangeType;
import java.io.File;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Prints what japicmp says would stop a program from linking or compiling, and fails if there is any. */
public final class Breaks {
    /** Applications implement these. Farwire alone implements its other interfaces, which may therefore gain methods. */
    private static final Set<String> CALLBACKS = Set.of(
            "io.farwire.Acceptor",
            "io.farwire.ByteStream$Server",
            "io.farwire.Completion",
            "io.farwire.Handler",
            "io.farwire.ReplyHandler",
            "io.farwire.SendListener");

    private static final Set<JApiCompatibilityChangeType> GROWTH = Set.of(
            JApiCompatibilityChangeType.METHOD_ADDED_TO_INTERFACE,
            JApiCompatibilityChangeType.METHOD_ABSTRACT_ADDED_IN_IMPLEMENTED_INTERFACE);

    /** Usage: OLD_JAR NEW_JAR CLASS_PATH. */
    public static void main(String[] arguments) {
        var options = new JarArchiveComparatorOptions();
        options.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        options.setOldClassPath(classPath(arguments[0], arguments[2]));
        options.setNewClassPath(classPath(arguments[1], arguments[2]));
        List<JApiClass> types = new JarArchiveComparator(options)
                .compare(
                        new JApiCmpArchive(new File(arguments[0]), "old"),
                        new JApiCmpArchive(new File(arguments[1]), "new"));

        long compared =
                types.stream().filter(type -> type.getOldClass().isPresent()).count();
        List<String> breaks = types.stream().flatMap(Breaks::breaksIn).toList();
        breaks.forEach(IO::println);
        IO.println(compared + " types compared, " + breaks.size() + " breaks");
        System.exit(compared > 0 && breaks.isEmpty() ? 0 : 1);
    }

    private static List<String> classPath(String jar, String rest) {
        return List.of((jar + File.pathSeparator + rest).split(File.pathSeparator));
    }

    private static Stream<String> breaksIn(JApiClass type) {
        Stream.Builder<String> breaks = Stream.builder();
        String name = type.getFullyQualifiedName();
        BiConsumer<String, JApiCompatibility> check = (part, changed) -> changed.getCompatibilityChanges().stream()
                .filter(change -> isBreak(name, change))
                .forEach(change -> breaks.add(name + part + ": " + change.getType()));

        check.accept("", type);
        check.accept("", type.getSuperclass());
        type.getInterfaces().forEach(parent -> check.accept(" as " + parent.getFullyQualifiedName(), parent));
        // Japicmp also reports the removal of a constructor that no program can call.
        type.getConstructors().stream()
                .filter(constructor -> !constructor
                        .getAccessModifier()
                        .getOldModifier()
                        .equals(Optional.of(AccessModifier.PACKAGE_PROTECTED)))
                .forEach(constructor -> check.accept("#new", constructor));
        type.getMethods().forEach(method -> check.accept("#" + method.getName(), method));
        type.getFields().forEach(field -> check.accept("#" + field.getName(), field));
        return breaks.build();
    }

    private static boolean isBreak(String type, JApiCompatibilityChange change) {
        boolean mayGrow = !CALLBACKS.contains(type) && GROWTH.contains(change.getType());
        return !mayGrow && !(change.isBinaryCompatible() && change.isSourceCompatible());
    }
}
