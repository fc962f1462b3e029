package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.RawNames;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The paths that were given to {@code send}, walked as {@code cp -rL} would, holding only the way down in memory. */
final class Sources {
    /** What a walk finds. An exception from here ends it. */
    interface Visitor {
        default void enter(byte[] name, int mode) throws IOException {}

        default void leave() throws IOException {}

        void file(Path path, byte[] name, PosixFileAttributes attributes) throws IOException;

        default void skip(Path path, String reason) {}
    }

    private final List<Path> roots;

    /** Fails if a path is missing, or if two would land under one name. */
    Sources(List<Path> roots) throws IOException {
        this.roots = roots;
        Map<String, Path> byName = new HashMap<>();
        for (Path root : roots) {
            for (Path path : topLevel(root)) {
                Path earlier = byName.put(new String(RawNames.lastName(path), ISO_8859_1), path);
                if (earlier != null) {
                    throw new Failure("'%s' and '%s' would be stored under the same name. Rename one, or send it apart."
                            .formatted(earlier, path));
                }
            }
        }
    }

    /** Walks them all, but for the folder whose {@linkplain Folder#identity identity} is {@code destination}. */
    void walk(Visitor visitor, String destination) throws IOException {
        for (Path root : roots) {
            new Walk(visitor, destination).visit(root);
        }
    }

    private static List<Path> topLevel(Path root) throws Failure {
        try {
            Files.readAttributes(root, PosixFileAttributes.class);
            if (!isNameless(root)) {
                return List.of(root);
            }
            try (Stream<Path> children = Files.list(root)) {
                return children.toList();
            }
        } catch (IOException e) {
            throw new Failure("Cannot send '" + root + "': " + whyUnreadable(root, e));
        }
    }

    /** {@code .}, {@code ..} and {@code /} name no folder to make, so what they hold lands in the destination itself. */
    private static boolean isNameless(Path path) {
        return path.getFileName() == null || path.endsWith(".") || path.endsWith("..");
    }

    private static String whyUnreadable(Path path, IOException e) {
        return e instanceof NoSuchFileException && Files.isSymbolicLink(path)
                ? "It is a link to nothing."
                : Failure.reason(e);
    }

    private static final class Walk {
        private final Visitor visitor;
        private final String destination;
        private final Deque<String> ancestors = new ArrayDeque<>();

        Walk(Visitor visitor, String destination) {
            this.visitor = visitor;
            this.destination = destination;
        }

        void visit(Path path) throws IOException {
            PosixFileAttributes attributes;
            try {
                attributes = Files.readAttributes(path, PosixFileAttributes.class);
            } catch (IOException e) {
                visitor.skip(path, whyUnreadable(path, e));
                return;
            }
            if (!isNameless(path) && RawNames.lastName(path).length > Records.MAX_NAME_BYTES) {
                visitor.skip(path, "Its name is longer than " + Records.MAX_NAME_BYTES + " bytes.");
            } else if (attributes.isRegularFile()) {
                visitor.file(path, RawNames.lastName(path), attributes);
            } else if (!attributes.isDirectory()) {
                visitor.skip(path, "It is a device, a pipe or a socket.");
            } else if (ancestors.contains(Folder.identity(attributes))) {
                visitor.skip(path, "It is a link back to a folder that holds it.");
            } else if (destination.equals(Folder.identity(attributes))) {
                visitor.skip(path, "It is the folder that the receiver stores into.");
            } else if (ancestors.size() == Records.MAX_DEPTH) {
                visitor.skip(path, "It is more than " + Records.MAX_DEPTH + " folders deep.");
            } else {
                visitFolder(path, attributes);
            }
        }

        @SuppressWarnings("StreamResourceLeak") // It is opened apart, to tell its failure from the visitor's.
        private void visitFolder(Path folder, PosixFileAttributes attributes) throws IOException {
            DirectoryStream<Path> children;
            try {
                children = Files.newDirectoryStream(folder);
            } catch (IOException e) {
                visitor.skip(folder, Failure.reason(e));
                return;
            }
            boolean named = !isNameless(folder);
            ancestors.push(Folder.identity(attributes));
            try (children) {
                if (named) {
                    visitor.enter(RawNames.lastName(folder), Records.mode(attributes.permissions()));
                }
                for (Path child : children) {
                    visit(child);
                }
            } catch (DirectoryIteratorException e) {
                visitor.skip(folder, Failure.reason(Objects.requireNonNull(e.getCause())));
            }
            ancestors.pop();
            if (named) {
                visitor.leave();
            }
        }
    }
}
