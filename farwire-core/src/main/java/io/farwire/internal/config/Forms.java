package io.farwire.internal.config;

import static java.util.stream.Collectors.joining;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The forms that settings take. */
final class Forms {
    private static final Pattern LIST_SEPARATOR = Pattern.compile("[,;\\s]+");
    private static final Pattern NAME = Pattern.compile("[\\p{Graph}&&[^/,;\"']]{1,63}");
    private static final Set<String> YES = Set.of("true", "yes", "on", "1", "y", "t", "enabled");
    private static final Set<String> NO = Set.of("false", "no", "off", "0", "n", "f", "disabled");

    private Forms() {}

    static Form<Integer> count(int min, int max) {
        return narrow(range(min, max, Quantities::count, String::valueOf));
    }

    static Form<Long> size(long min, long max) {
        return range(min, max, Quantities::size, Quantities::sizeText);
    }

    static Form<Integer> intSize(int min, int max) {
        return narrow(size(min, max));
    }

    static Form<Integer> powerOfTwoSize(int min, int max) {
        Form<Integer> size = intSize(min, max);
        return size.only(size.allowed() + ", a power of two", bytes -> Integer.bitCount(bytes) == 1);
    }

    static Form<Duration> time(Duration min, Duration max) {
        Form<Long> nanos = range(min.toNanos(), max.toNanos(), Quantities::nanos, Quantities::timeText);
        return new Form<>(
                nanos.allowed(), text -> Duration.ofNanos(nanos.read(text)), time -> nanos.write(time.toNanos()));
    }

    static Form<Boolean> flag() {
        return new Form<>("true or false", Forms::readFlag, String::valueOf);
    }

    static <E extends Enum<E>> Form<E> oneOf(Class<E> type) {
        List<E> constants = List.of(type.getEnumConstants());
        List<String> names =
                constants.stream().map(constant -> Text.fold(constant.name())).toList();
        return new Form<>(
                Text.either(names),
                text -> {
                    int index = names.indexOf(Text.fold(text));
                    if (index < 0) {
                        throw new IllegalArgumentException(
                                "It must be " + Text.either(names) + "." + Text.suggestion(text, names));
                    }
                    return constants.get(index);
                },
                constant -> Text.fold(constant.name()));
    }

    static <E extends Enum<E>> Form<Set<E>> someOf(Class<E> type) {
        Form<E> one = oneOf(type);
        Form<List<E>> list = items("one or more of " + one.allowed(), one);
        return new Form<>(
                list.allowed(),
                text -> Collections.unmodifiableSet(EnumSet.copyOf(list.read(text))),
                set -> list.write(set.stream().sorted().toList()));
    }

    /** The name of a device or an interface. */
    static Form<String> name() {
        return new Form<String>("text", text -> text, text -> text).only("a name", NAME.asMatchPredicate());
    }

    static Form<Path> path() {
        return new Form<>("a path", Forms::readPath, Path::toString);
    }

    static Form<Network> network() {
        return new Form<>("an IPv4 or IPv6 network in CIDR form", Network::parse, Network::toString);
    }

    /** A list that restricts something, so that the empty list is written "any". */
    static <T> Form<List<T>> anyOr(String allowed, Form<T> item) {
        Form<List<T>> list = items(allowed, item)
                .only(
                        "either any alone, which allows all, or " + allowed + " without the word any",
                        items -> items.stream().map(item::write).noneMatch("any"::equalsIgnoreCase));
        return new Form<>(
                allowed + ", or any",
                text -> text.equalsIgnoreCase("any") ? List.of() : list.read(text),
                items -> items.isEmpty() ? "any" : list.write(items));
    }

    /** A value that may be absent, which {@code word} stands for. */
    static <T> Form<Optional<T>> wordOr(String word, Form<T> form) {
        return new Form<>(
                form.allowed() + ", or " + word,
                text -> text.equalsIgnoreCase(word) ? Optional.empty() : Optional.of(form.read(text)),
                value -> value.map(form::write).orElse(word));
    }

    private static <T> Form<List<T>> items(String allowed, Form<T> item) {
        Form<List<T>> list = new Form<>(
                allowed,
                text -> LIST_SEPARATOR
                        .splitAsStream(text)
                        .filter(part -> !part.isEmpty())
                        .map(item::read)
                        .toList(),
                items -> items.stream().map(item::write).collect(joining(", ")));
        return list.only(allowed, items -> !items.isEmpty());
    }

    private static Form<Long> range(long min, long max, Function<String, Long> reader, Function<Long, String> writer) {
        String allowed = writer.apply(min) + " to " + writer.apply(max);
        return new Form<>(allowed, reader, writer).only(allowed, value -> value >= min && value <= max);
    }

    private static Form<Integer> narrow(Form<Long> wide) {
        return new Form<>(
                wide.allowed(), text -> Math.toIntExact(wide.read(text)), value -> wide.write(value.longValue()));
    }

    /** No shell expands a tilde in a file or a system property. */
    private static Path readPath(String text) {
        try {
            return text.startsWith("~/") ? Path.of(System.getProperty("user.home"), text.substring(2)) : Path.of(text);
        } catch (InvalidPathException e) {
            throw new IllegalArgumentException("It must be a path: " + e.getReason() + ".", e);
        }
    }

    private static boolean readFlag(String text) {
        boolean yes = YES.contains(Text.fold(text));
        if (!yes && !NO.contains(Text.fold(text))) {
            throw new IllegalArgumentException(
                    "It must be true or false." + Text.suggestion(text, List.of("true", "false")));
        }
        return yes;
    }
}
