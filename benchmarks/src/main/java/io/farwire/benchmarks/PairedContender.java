package io.farwire.benchmarks;

import java.io.IOException;
import java.util.function.BooleanSupplier;

/** A contender in a {@link PairedRunner}. Both of its ends spin, and only while they are lent the thread. */
interface PairedContender {
    Server listen(Job job) throws Exception;

    Client connect(Job job, String address) throws Exception;

    interface Server {
        String address();

        void serveWhile(BooleanSupplier hasTurn) throws Exception;

        default void deleteFiles() throws IOException {}
    }

    interface Client {
        /** Works for about that long, and leaves nothing in flight. */
        void run(Meter meter, long nanos) throws Exception;
    }
}
