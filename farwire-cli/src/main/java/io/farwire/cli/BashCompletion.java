package io.farwire.cli;

import picocli.AutoComplete;

/** Prints the completion script, for the build to put in the tarball. */
public final class BashCompletion {
    private BashCompletion() {}

    public static void main(String[] arguments) {
        IO.print(AutoComplete.bash("farwire", Main.commandLine()));
    }
}
