package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.RawNames;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** What was given to {@code send}. A walk of it holds only the way down in memory. */
final class Sources {
    /** One argument. */
    sealed interface Root {}

    /** A path. If it is a link, {@code followed} asks for what that points to, as a trailing slash does in a shell. */
    record Tree(Path path, boolean followed) implements Root {}

    /** Bytes of unknown length, to be stored under a name. */
    record Input(Path name, ReadableByteChannel channel) implements Root {}

    /** A file or a symbolic link. {@code stored} is its path below the receiver's folder. */
    record Entry(Path path, Path stored, Stat stat, boolean followed) {
        byte[] name() {
            return RawNames.lastName(stored);
        }

        LinkOption[] options() {
            return linkOptions(followed);
        }
    }

    /** What a walk finds. An exception from here ends it. */
    interface Visitor {
        default void enter(Entry folder) throws IOException {}

        default void leave() throws IOException {}

        void entry(Entry entry) throws IOException;

        void input(Input input) throws IOException;

        default void skip(Path path, String reason) {}
    }

    private static final Path TOP = Path.of("");

    private final List<Root> roots;
    private final boolean followLinks;
    private final List<Exclusion> exclusions;

    /** Fails if a path is missing, or if two would land under one name. */
    Sources(List<Root> roots, boolean followLinks, List<Exclusion> exclusions) throws IOException {
        this.roots = roots;
        this.followLinks = followLinks;
        this.exclusions = exclusions;
        Map<String, Path> byName = new HashMap<>();
        for (Root root : roots) {
            for (Path path : topLevel(root)) {
                Path earlier = byName.put(new String(RawNames.lastName(path), ISO_8859_1), path);
                if (earlier != null) {
                    throw new Failure("'%s' and '%s' would be stored under the same name. Rename one, or send it apart."
                            .formatted(earlier, path));
                }
            }
        }
    }

    /** Walks them all, but for the folder whose {@linkplain Stat.Inode inode} is {@code destination}. */
    void walk(Visitor visitor, String destination) throws IOException {
        for (Root root : roots) {
            switch (root) {
                case Tree tree -> new Walk(visitor, destination).visit(tree.path(), TOP, follows(tree));
                case Input input -> visitor.input(input);
            }
        }
    }

    /** Ends a read that waits for input. Any thread. */
    void closeInputs() {
        for (Root root : roots) {
            try {
                if (root instanceof Input input) {
                    input.channel().close();
                }
            } catch (IOException _) {
                // The transfer has failed already.
            }
        }
    }

    private boolean follows(Tree tree) {
        return followLinks || tree.followed();
    }

    private List<Path> topLevel(Root root) throws Failure {
        return switch (root) {
            case Input input -> List.of(input.name());
            case Tree tree -> topLevel(tree.path(), follows(tree));
        };
    }

    private List<Path> topLevel(Path root, boolean followed) throws Failure {
        try {
            Stat.of(root, linkOptions(followed));
            try (Stream<Path> paths = isNameless(root) ? Files.list(root) : Stream.of(root)) {
                // The names in a lone folder cannot clash, and may be very many.
                return paths.limit(roots.size() == 1 ? 0 : Long.MAX_VALUE)
                        .filter(path -> !isExcluded(path, storedIn(TOP, path), followed))
                        .toList();
            }
        } catch (IOException e) {
            throw new Failure("Cannot send '" + root + "': " + whyUnreadable(root, e));
        }
    }

    private boolean isExcluded(Path path, Path stored, boolean followed) {
        for (Exclusion exclusion : exclusions) {
            if (exclusion.matches(stored)
                    && (!exclusion.foldersOnly() || Files.isDirectory(path, linkOptions(followed)))) {
                return true;
            }
        }
        return false;
    }

    private static Path storedIn(Path folder, Path path) {
        return folder.resolve(Objects.requireNonNull(path.getFileName()));
    }

    private static LinkOption[] linkOptions(boolean followed) {
        return followed ? new LinkOption[0] : new LinkOption[] {NOFOLLOW_LINKS};
    }

    /** {@code .}, {@code ..} and {@code /} name no folder to make, so what they hold lands in the destination itself. */
    private static boolean isNameless(Path path) {
        Path name = path.getFileName();
        return name == null || name.toString().equals(".") || name.toString().equals("..");
    }

    private static String whyUnreadable(Path path, IOException e) {
        return e instanceof NoSuchFileException && Files.isSymbolicLink(path)
                ? "It is a link to nothing."
                : Failure.reason(e);
    }

    private final class Walk {
        private final Visitor visitor;
        private final String destination;
        private final Deque<Stat.Inode> ancestors = new ArrayDeque<>();

        Walk(Visitor visitor, String destination) {
            this.visitor = visitor;
            this.destination = destination;
        }

        void visit(Path path, Path storedFolder, boolean followed) throws IOException {
            boolean named = !isNameless(path);
            Path stored = named ? storedIn(storedFolder, path) : storedFolder;
            if (named && isExcluded(path, stored, followed)) {
                return;
            }
            Stat stat;
            try {
                stat = Stat.of(path, linkOptions(followed));
            } catch (IOException e) {
                visitor.skip(path, whyUnreadable(path, e));
                return;
            }
            var entry = new Entry(path, stored, stat, followed);
            if (named && entry.name().length > Records.MAX_NAME_BYTES) {
                visitor.skip(path, "Its name is longer than " + Records.MAX_NAME_BYTES + " bytes.");
            } else if (stat.isFile() || stat.isSymlink()) {
                visitor.entry(entry);
            } else if (!stat.isFolder()) {
                visitor.skip(path, "It is a device, a pipe or a socket.");
            } else if (ancestors.contains(stat.inode())) {
                visitor.skip(path, "It is a link back to a folder that holds it.");
            } else if (destination.equals(stat.inode().toString())) {
                visitor.skip(path, "It is the folder that the receiver stores into.");
            } else if (ancestors.size() == Records.MAX_DEPTH) {
                visitor.skip(path, "It is more than " + Records.MAX_DEPTH + " folders deep.");
            } else {
                visitFolder(entry, named);
            }
        }

        @SuppressWarnings("StreamResourceLeak") // It is opened apart, to tell its failure from the visitor's.
        private void visitFolder(Entry folder, boolean named) throws IOException {
            DirectoryStream<Path> children;
            try {
                children = Files.newDirectoryStream(folder.path());
            } catch (IOException e) {
                visitor.skip(folder.path(), Failure.reason(e));
                return;
            }
            ancestors.push(folder.stat().inode());
            try (children) {
                if (named) {
                    visitor.enter(folder);
                }
                for (Path child : children) {
                    visit(child, folder.stored(), followLinks);
                }
            } catch (DirectoryIteratorException e) {
                visitor.skip(folder.path(), Failure.reason(Objects.requireNonNull(e.getCause())));
            }
            ancestors.pop();
            if (named) {
                visitor.leave();
            }
        }
    }
}
