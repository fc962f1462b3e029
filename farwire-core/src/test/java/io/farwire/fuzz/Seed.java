package io.farwire.fuzz;

/** Makes an input for a fuzzer to start from, for an outcome that takes too many right choices to be met by chance. */
final class Seed {
    private Seed() {}

    /**
     * The input with which a target makes these choices. Each is an offset into a range of at most 256 values, as
     * Jazzer takes one byte for such a choice, from the end.
     */
    static byte[] choosing(int... choices) {
        byte[] input = new byte[choices.length];
        for (int i = 0; i < choices.length; i++) {
            input[choices.length - 1 - i] = (byte) choices[i];
        }
        return input;
    }
}
