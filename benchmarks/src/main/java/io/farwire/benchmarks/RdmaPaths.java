package io.farwire.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Forces buffers of each size down each path, to show where the thresholds belong. */
public final class RdmaPaths {
    private static final int[] KIBIBYTES = {8, 32, 128, 512};
    /** What one end of a connection locks for itself, with nothing to spare for an arena or a buffer. */
    private static final int ESSENTIAL_KIBIBYTES = 224;

    private RdmaPaths() {}

    /**
     * Compares each path with slots.
     *
     * @param ends how many ends of the connection one node holds
     * @param rendezvous whether to try that too, which most cards and Soft-RoCE cannot at every size
     * @param contender sends as the words of a job say
     */
    public static List<Row> rows(Figure figure, int ends, boolean rendezvous, Function<String, Contender> contender) {
        List<Row> rows = new ArrayList<>();
        for (int kibibytes : KIBIBYTES) {
            List<Contender> paths =
                    jobs(kibibytes, ends, rendezvous).stream().map(contender).toList();
            Contender slots = paths.get(0).named("slots");
            rows.add(new Row(kibibytes + " KiB in pieces", figure, "", paths.get(1), slots));
            if (rendezvous) {
                rows.add(new Row(kibibytes + " KiB by rendezvous", figure, "", paths.get(2), slots));
            }
        }
        return rows;
    }

    /** Every job that {@link #rows} asks for. */
    static List<String> jobs(int ends, boolean rendezvous) {
        return IntStream.of(KIBIBYTES)
                .boxed()
                .flatMap(kibibytes -> jobs(kibibytes, ends, rendezvous).stream())
                .toList();
    }

    private static List<String> jobs(int kibibytes, int ends, boolean rendezvous) {
        String size = "size=" + kibibytes * 1024;
        return List.of(
                        size + " path=SLOT_MESSAGES farwire.large-message=1m farwire.rdma.slot-arena=2m",
                        size + " path=PIECED_MESSAGES farwire.rdma.max-locked=" + ends * ESSENTIAL_KIBIBYTES + "k",
                        size + " path=RENDEZVOUS_MESSAGES farwire.large-message=1k")
                .subList(0, rendezvous ? 3 : 2);
    }
}
