package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Notes what a parser passes on, and holds it to its promises. */
final class CheckingSink implements RecordParser.Sink {
    final List<String> events = new ArrayList<>();
    private int depth;
    private int offers;
    private boolean inFile;

    boolean isAtRest() {
        return depth == 0 && offers == 0 && !inFile;
    }

    @Override
    public void enter(byte[] name, Attributes attributes) {
        note("enter", name, attributes, Attributes.SET_USER_ID);
        check(++depth <= Records.MAX_DEPTH, "The tree is too deep.");
    }

    @Override
    public void leave() {
        check(!inFile && --depth >= 0, "It left the top folder.");
    }

    @Override
    public void offerFile(byte[] name, Attributes attributes, long size) {
        note("file", name, attributes, Attributes.SET_ID_BITS);
        offerAlias(name);
    }

    @Override
    public void symlink(byte[] name, Attributes attributes, byte[] target) {
        note("symlink", name, attributes, Attributes.SET_ID_BITS);
        check(target.length > 0 && new String(target, ISO_8859_1).indexOf(0) < 0, "A target is no C string.");
    }

    @Override
    public void offerAlias(byte[] name) {
        checkName(name);
        check(++offers <= Records.MAX_OPEN_OFFERS, "Too many offers are open.");
    }

    @Override
    public void begin(long kept, long expected) {
        check(!inFile && offers > 0 && kept >= 0 && expected >= 0, "A file began badly.");
        inFile = true;
    }

    @Override
    public void data(ByteBuffer bytes) {
        check(inFile, "Data came outside a file.");
    }

    @Override
    public void hole(long length) {
        check(inFile && length >= 0, "A hole came outside a file, or goes backwards.");
    }

    @Override
    public void end() {
        check(inFile, "A file ended that had not begun.");
        events.add("end");
        abandon();
    }

    @Override
    public void abandon() {
        check(--offers >= 0, "No offer was open.");
        inFile = false;
    }

    @Override
    public void same() {
        check(!inFile, "An offer was settled inside a file.");
        abandon();
    }

    @Override
    public void different() {
        same();
    }

    @Override
    public void hardLink(List<byte[]> path) {
        check(!path.isEmpty(), "A hard link leads nowhere.");
        path.forEach(this::checkName);
        events.add("hard link");
        same();
    }

    private void note(String kind, byte[] name, Attributes attributes, int forbiddenBits) {
        checkName(name);
        check((attributes.mode() & (forbiddenBits | ~Attributes.ALL_BITS)) == 0, "An entry has a forbidden bit.");
        events.add(kind + " " + new String(name, ISO_8859_1) + " " + Integer.toOctalString(attributes.mode()));
    }

    private void checkName(byte[] name) {
        String text = new String(name, ISO_8859_1);
        check(
                !List.of("", ".", "..").contains(text) && text.indexOf('/') < 0 && text.indexOf(0) < 0,
                "A name is a path.");
        check(!inFile, "An entry is inside a file.");
    }

    private static void check(boolean kept, String otherwise) {
        if (!kept) {
            throw new AssertionError(otherwise);
        }
    }
}
