package io.farwire.integration;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** The JDK's HTTP client, posting random bodies from several threads and checking each echo. */
final class JdkClient {
    private static final int THREADS = 4;
    private static final List<Integer> SIZES = List.of(0, 1, 1000, 65_536, 3_000_001, 17, 200_000);

    /** All the bodies together. */
    static final long BYTES = THREADS * SIZES.stream().mapToLong(size -> size).sum();

    private JdkClient() {}

    public static void main(String[] arguments) throws Exception {
        try (HttpClient client = HttpClient.newBuilder()
                        .proxy(HttpClient.Builder.NO_PROXY)
                        .build();
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Callable<Long>> posters = IntStream.range(0, THREADS)
                    .<Callable<Long>>mapToObj(seed -> () -> post(client, URI.create(arguments[0]), seed))
                    .toList();
            long verified = 0;
            for (Future<Long> poster : threads.invokeAll(posters)) {
                verified += poster.get();
            }
            IO.println("verified " + verified);
        }
    }

    private static long post(HttpClient client, URI server, int seed) throws Exception {
        var random = new SplittableRandom(seed);
        long verified = 0;
        for (int size : SIZES) {
            byte[] body = new byte[size];
            random.nextBytes(body);
            HttpRequest request = HttpRequest.newBuilder(server)
                    .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                    .build();
            HttpResponse<byte[]> echo = client.send(request, HttpResponse.BodyHandlers.ofByteArray());
            if (echo.statusCode() != 200 || !Arrays.equals(echo.body(), body)) {
                throw new IllegalStateException("A wrong echo of " + size + " bytes: " + echo);
            }
            verified += size;
        }
        return verified;
    }
}
