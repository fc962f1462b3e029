package io.farwire.cli.common;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Objects;

/** An expected failure. The user sees its message, a sentence or two with the fix, and the exit status is 1. */
public final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    public Failure(String message) {
        super(message);
    }

    /** As in "Cannot read notes.txt: Permission denied." */
    public static Failure cannot(String action, IOException cause) {
        return cause instanceof Failure said ? said : new Failure("Cannot " + action + ": " + reason(cause));
    }

    /** What went wrong, as a sentence, without the path that the JDK puts in place of one. */
    public static String reason(Throwable cause) {
        String text = switch (cause) {
            case NoSuchFileException _ -> "No such file or folder";
            case AccessDeniedException _ -> "Permission denied";
            case NotDirectoryException _ -> "Not a folder";
            case FileAlreadyExistsException _ -> "Something else has that name";
            case FileSystemException e when e.getReason() != null -> e.getReason();
            default -> Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        };
        return text.endsWith(".") || text.endsWith("?") ? text : text + ".";
    }
}
