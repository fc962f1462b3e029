package io.farwire.benchmarks;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Consumer;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's bare AES-256-GCM, from one array to another on one thread. No encrypted connection can be faster. */
public final class CipherProgram implements Program {
    public CipherProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) {
        onListening.accept("nowhere");
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        SecretKeySpec key = new SecretKeySpec(new byte[32], "AES");
        ByteBuffer nonce = ByteBuffer.allocate(12);
        byte[] plaintext = new byte[job.size()];
        byte[] record = new byte[job.size() + 16];
        return Meter.throughput(job, deadline -> {
            long records = 0;
            for (; System.nanoTime() - deadline < 0; records++) {
                nonce.putLong(0, nonce.getLong(0) + 1);
                cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce.array()));
                cipher.doFinal(plaintext, 0, plaintext.length, record, 0);
            }
            return records;
        });
    }
}
