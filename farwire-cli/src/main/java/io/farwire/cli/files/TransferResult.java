package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** The receiver's last message: {@code Y} once everything is on its disk, or at any time {@code N} and why not. */
record TransferResult(boolean stored, String reason) {
    static final TransferResult STORED = new TransferResult(true, "");
    static final TransferResult SENSELESS = failed("Its answer makes no sense.");

    static TransferResult failed(String reason) {
        return new TransferResult(false, reason);
    }

    static TransferResult decode(byte[] message) {
        if (message.length == 1 && message[0] == 'Y') {
            return STORED;
        }
        return message.length > 1 && message.length <= Answer.MAX_MESSAGE_BYTES && message[0] == 'N'
                ? failed(new String(message, 1, message.length - 1, UTF_8))
                : SENSELESS;
    }

    byte[] encode() {
        byte[] message = ((stored ? "Y" : "N") + reason).getBytes(UTF_8);
        return Arrays.copyOf(message, Math.min(message.length, Answer.MAX_MESSAGE_BYTES));
    }
}
