package io.farwire.internal.runtime.config.parse;

import static java.util.stream.Collectors.joining;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The forms that settings take. */
final class ValueParsers {
    private static final Pattern LIST_SEPARATOR = Pattern.compile("[,;\\s]+");
    private static final Pattern NAME = Pattern.compile("[\\p{Graph}&&[^/,;\"']]{1,63}");
    private static final Set<String> YES = Set.of("true", "yes", "on", "1", "y", "t", "enabled");
    private static final Set<String> NO = Set.of("false", "no", "off", "0", "n", "f", "disabled");

    private ValueParsers() {}

    static ValueParser<Integer> count(int min, int max) {
        return narrow(range(min, max, Quantities::count, String::valueOf));
    }

    static ValueParser<Long> size(long min, long max) {
        return range(min, max, Quantities::size, Quantities::sizeText);
    }

    static ValueParser<Integer> intSize(int min, int max) {
        return narrow(size(min, max));
    }

    static ValueParser<Integer> powerOfTwoSize(int min, int max) {
        ValueParser<Integer> size = intSize(min, max);
        return size.only(size.allowed() + ", a power of two", bytes -> Integer.bitCount(bytes) == 1);
    }

    static ValueParser<Duration> time(Duration min, Duration max) {
        ValueParser<Long> nanos = range(min.toNanos(), max.toNanos(), Quantities::nanos, Quantities::timeText);
        return new ValueParser<>(
                nanos.allowed(), text -> Duration.ofNanos(nanos.read(text)), time -> nanos.write(time.toNanos()));
    }

    static ValueParser<Boolean> flag() {
        return new ValueParser<>("true or false", ValueParsers::readFlag, String::valueOf);
    }

    static <E extends Enum<E>> ValueParser<E> oneOf(Class<E> type) {
        List<E> constants = List.of(type.getEnumConstants());
        List<String> names = constants.stream()
                .map(constant -> constant.name().toLowerCase(Locale.ROOT))
                .toList();
        return new ValueParser<>(
                UserText.either(names),
                text -> {
                    int index = names.indexOf(text.toLowerCase(Locale.ROOT));
                    if (index < 0) {
                        throw new IllegalArgumentException(
                                "It must be " + UserText.either(names) + "." + UserText.suggestion(text, names));
                    }
                    return constants.get(index);
                },
                constant -> constant.name().toLowerCase(Locale.ROOT));
    }

    static <E extends Enum<E>> ValueParser<Set<E>> someOf(Class<E> type) {
        ValueParser<E> one = oneOf(type);
        ValueParser<List<E>> list = items("one or more of " + one.allowed(), one);
        return new ValueParser<>(
                list.allowed(),
                text -> Collections.unmodifiableSet(EnumSet.copyOf(list.read(text))),
                set -> list.write(set.stream().sorted().toList()));
    }

    /** The name of a device or an interface. */
    static ValueParser<String> name() {
        return new ValueParser<String>("text", text -> text, text -> text).only("a name", NAME.asMatchPredicate());
    }

    static ValueParser<Path> path() {
        return new ValueParser<>("a path", ValueParsers::readPath, Path::toString);
    }

    /** A P_Key. Tools print it in hexadecimal, with or without 0x, so digits alone could be read in two ways. */
    static ValueParser<Integer> partitionKey() {
        String allowed = "0x0001 to 0xffff";
        return new ValueParser<Integer>(
                        allowed,
                        text -> {
                            if (!text.matches("0[xX]\\p{XDigit}{1,4}")) {
                                throw new IllegalArgumentException(
                                        "It must be hexadecimal and start with 0x, as in 0x8001.");
                            }
                            return Integer.decode(text);
                        },
                        "0x%04x"::formatted)
                .only(allowed + ", but not 0x8000", key -> (key & 0x7fff) != 0);
    }

    static ValueParser<IpNetwork> network() {
        return new ValueParser<>("an IPv4 or IPv6 network in CIDR form", IpNetwork::parse, IpNetwork::toString);
    }

    /** A list that restricts something, so that the empty list is written "any". */
    static <T> ValueParser<List<T>> anyOr(String allowed, ValueParser<T> item) {
        ValueParser<List<T>> list = items(allowed, item)
                .only(
                        "either any alone, which allows all, or " + allowed + " without the word any",
                        items -> items.stream().map(item::write).noneMatch("any"::equalsIgnoreCase));
        return new ValueParser<>(
                allowed + ", or any",
                text -> text.equalsIgnoreCase("any") ? List.of() : list.read(text),
                items -> items.isEmpty() ? "any" : list.write(items));
    }

    /** A value that may be absent, which {@code word} stands for. */
    static <T> ValueParser<Optional<T>> wordOr(String word, ValueParser<T> form) {
        return new ValueParser<>(
                form.allowed() + ", or " + word,
                text -> text.equalsIgnoreCase(word) ? Optional.empty() : Optional.of(readOtherThan(word, form, text)),
                value -> value.map(form::write).orElse(word));
    }

    private static <T> T readOtherThan(String word, ValueParser<T> form, String text) {
        try {
            return form.read(text);
        } catch (IllegalArgumentException wrong) {
            throw new IllegalArgumentException(wrong.getMessage() + " It may also be " + word + ".", wrong);
        }
    }

    private static <T> ValueParser<List<T>> items(String allowed, ValueParser<T> item) {
        ValueParser<List<T>> list = new ValueParser<>(
                allowed,
                text -> LIST_SEPARATOR
                        .splitAsStream(text)
                        .filter(part -> !part.isEmpty())
                        .map(item::read)
                        .toList(),
                items -> items.stream().map(item::write).collect(joining(", ")));
        return list.only(allowed, items -> !items.isEmpty());
    }

    private static ValueParser<Long> range(
            long min, long max, Function<String, Long> reader, Function<Long, String> writer) {
        String allowed = writer.apply(min) + " to " + writer.apply(max);
        return new ValueParser<>(allowed, reader, writer).only(allowed, value -> value >= min && value <= max);
    }

    private static ValueParser<Integer> narrow(ValueParser<Long> wide) {
        return new ValueParser<>(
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
        boolean yes = YES.contains(text.toLowerCase(Locale.ROOT));
        if (!yes && !NO.contains(text.toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException(
                    "It must be true or false." + UserText.suggestion(text, List.of("true", "false")));
        }
        return yes;
    }
}
