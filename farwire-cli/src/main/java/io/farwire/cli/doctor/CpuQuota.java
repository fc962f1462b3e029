package io.farwire.cli.doctor;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The CPU time that this process's control groups allow it. The JDK tells only a count, rounded up. */
final class CpuQuota {
    /** A line of {@code /proc/self/cgroup}: the controllers, which version 2 leaves empty, and the group. */
    private static final Pattern MEMBERSHIP = Pattern.compile("\\d+:([^:]*):(/.*)");
    /** A line of {@code /proc/self/mountinfo}: the group at the top of the mount, its place, its type and options. */
    private static final Pattern MOUNT = Pattern.compile("\\S+ \\S+ \\S+ (/\\S*) (/\\S*) .* - (cgroup2?) \\S+ (\\S+)");

    private static final Pattern QUOTA_AND_PERIOD = Pattern.compile("(\\d{1,18}) ([1-9]\\d{0,17})");

    private CpuQuota() {}

    /** In CPUs: the tightest of the process's group and of every group above it, in either version. */
    static OptionalDouble read(KernelFiles files) {
        List<Double> quotas = new ArrayList<>();
        for (Matcher mount : matching(files.lines("/proc/self/mountinfo"), MOUNT)) {
            boolean unified = mount.group(3).equals("cgroup2");
            for (Matcher member : matching(files.lines("/proc/self/cgroup"), MEMBERSHIP)) {
                if (unified ? member.group(1).isEmpty() : hasCpu(mount.group(4)) && hasCpu(member.group(1))) {
                    folders(files.resolve(mount.group(2)), Path.of(mount.group(1)), Path.of(member.group(2)))
                            .forEach(folder -> quota(folder, unified).ifPresent(quotas::add));
                }
            }
        }
        return quotas.stream().mapToDouble(Double::doubleValue).min();
    }

    /** A container may see only its own part of the tree, mounted where the whole would be. */
    private static Stream<Path> folders(Path mountPoint, Path top, Path group) {
        Path own = group.startsWith(top)
                ? mountPoint.resolve(top.relativize(group)).normalize()
                : mountPoint;
        return Stream.iterate(own, folder -> folder != null && folder.startsWith(mountPoint), Path::getParent);
    }

    private static OptionalDouble quota(Path folder, boolean unified) {
        List<String> names = unified ? List.of("cpu.max") : List.of("cpu.cfs_quota_us", "cpu.cfs_period_us");
        List<String> words = names.stream()
                .flatMap(name -> KernelFiles.lines(folder.resolve(name)).stream())
                .toList();
        Matcher numbers = QUOTA_AND_PERIOD.matcher(String.join(" ", words));
        return numbers.matches()
                ? OptionalDouble.of(Double.parseDouble(numbers.group(1)) / Double.parseDouble(numbers.group(2)))
                : OptionalDouble.empty();
    }

    private static boolean hasCpu(String commaSeparated) {
        return ("," + commaSeparated + ",").contains(",cpu,");
    }

    private static List<Matcher> matching(List<String> lines, Pattern pattern) {
        return lines.stream().map(pattern::matcher).filter(Matcher::matches).toList();
    }
}
