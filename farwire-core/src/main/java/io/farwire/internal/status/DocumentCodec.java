package io.farwire.internal.status;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A {@link Document} as bytes. Each value is a tag and its body, as {@link DataOutput} writes it. A list is its values and {@code END}. A
 * document is a text and a value for each field, and {@code END}.
 */
public final class DocumentCodec {
    private static final byte END = '.';
    private static final byte NUMBER = 'n';
    private static final byte BOOLEAN = 'b';
    private static final byte TEXT = 't';
    private static final byte LIST = 'l';
    private static final byte DOCUMENT = 'd';

    private static final int MOST_CHARACTERS = 2_000;
    private static final int DEEPEST = 16;

    private DocumentCodec() {}

    static void write(Object value, DataOutput out) throws IOException {
        switch (value) {
            case Long number -> {
                out.writeByte(NUMBER);
                out.writeLong(number);
            }
            case Boolean flag -> {
                out.writeByte(BOOLEAN);
                out.writeBoolean(flag);
            }
            case String text -> {
                out.writeByte(TEXT);
                out.writeUTF(text.substring(0, Math.min(text.length(), MOST_CHARACTERS)));
            }
            case List<?> items -> writeAll(LIST, items.iterator(), out);
            case Stream<?> items -> writeAll(LIST, items.iterator(), out);
            case Document document ->
                writeAll(
                        DOCUMENT,
                        document.fields().entrySet().stream()
                                .flatMap(field -> Stream.of(field.getKey(), field.getValue()))
                                .iterator(),
                        out);
            default -> throw new IllegalArgumentException("A document cannot hold a " + value.getClass() + ".");
        }
    }

    private static void writeAll(byte tag, Iterator<?> values, DataOutput out) throws IOException {
        out.writeByte(tag);
        while (values.hasNext()) {
            write(values.next(), out);
        }
        out.writeByte(END);
    }

    /** The input may be another user's, so it is not trusted. The caller bounds its length. */
    public static Document read(DataInput in) throws IOException {
        if (in.readByte() != DOCUMENT) {
            throw malformed();
        }
        return readFields(in, 0);
    }

    private static Object read(byte tag, DataInput in, int depth) throws IOException {
        if (depth > DEEPEST) {
            throw malformed();
        }
        return switch (tag) {
            case NUMBER -> in.readLong();
            case BOOLEAN -> in.readBoolean();
            case TEXT -> in.readUTF();
            case LIST -> readItems(in, depth);
            case DOCUMENT -> readFields(in, depth);
            default -> throw malformed();
        };
    }

    private static List<Object> readItems(DataInput in, int depth) throws IOException {
        List<Object> items = new ArrayList<>();
        for (byte tag = in.readByte(); tag != END; tag = in.readByte()) {
            items.add(read(tag, in, depth + 1));
        }
        return items;
    }

    private static Document readFields(DataInput in, int depth) throws IOException {
        Document document = new Document();
        for (byte tag = in.readByte(); tag != END; tag = in.readByte()) {
            if (tag != TEXT) {
                throw malformed();
            }
            // Each connection repeats the same names.
            document.set(in.readUTF().intern(), read(in.readByte(), in, depth + 1));
        }
        return document;
    }

    private static IOException malformed() {
        return new StreamCorruptedException("Its answer is not a status that this release can read");
    }
}
