package io.farwire.faults.injection;

import io.farwire.faults.injection.Ends.Side;
import io.farwire.faults.injection.Ends.Stage;
import java.util.Collections;
import java.util.List;

/**
 * Where a failure struck, from which follows what must come of it.
 *
 * @param call the system call, or an empty string for an allocation
 * @param earlier the system calls that this end had made
 * @param closingPoint its place among all that can fail at this end as it closes
 */
record Site(
        Side side,
        Stage stage,
        String call,
        List<String> callers,
        List<String> earlier,
        boolean clientIsOpen,
        int closingPoint) {
    /** A listener's writes are its hello, its challenge, and then this. */
    private static final int WELCOME = 3;

    boolean isIn(String method) {
        return callers.stream().anyMatch(caller -> caller.startsWith(method));
    }

    /** Whether the library has a way round, so that the application notices nothing. */
    boolean isHarmless() {
        boolean resting = isIn("TcpListener$AcceptLoop.watch") || (call.equals("accept4") && isIn("TcpListener"));
        int framesSent = Collections.frequency(earlier, "sendto");
        boolean redialled =
                side == Side.LISTENER && stage == Stage.CONNECTING && framesSent > 0 && framesSent < WELCOME;
        boolean repeated = call.isEmpty() && isIn("TcpLink.finishConnect") && !isIn("MemoryPool.take");
        return resting
                || repeated
                || redialled
                || isIn("BackgroundCloser.")
                || isIn("Mapping.replaceWith")
                || isIn("Sockets.discardInput");
    }

    /** Whether the listener rests and warns. It does not for a lack of descriptors while nobody waits. */
    boolean isLogged(String errno) {
        boolean nobodyWaits = earlier.contains("accept4") && (errno.equals("EMFILE") || errno.equals("ENFILE"));
        return isIn("TcpListener$AcceptLoop.watch") || (call.equals("accept4") && isIn("TcpListener") && !nobodyWaits);
    }

    /** Whether it is in the setting up of shared memory, and not in the TCP connection that carries the notes. */
    boolean isInUpgrade() {
        boolean ringingForProbe = isIn("UnixSockets.ring") && isIn("UpgradeAttempt.probe");
        return ringingForProbe
                || ((isIn("UpgradeAttempt.begin") || isIn("ShmAttempt.onNote")) && !isIn("UpgradeAttempt.sendNote"));
    }

    /** Whether it shows only once this end has a connection: it has one, or is sending the frame that makes one. */
    boolean hitsConnection(boolean upgrades) {
        boolean committing = isIn("ClientHandshake$Searching.found") || (isIn("ClientHandshake.tryNext") && !upgrades);
        return stage == Stage.OPEN || stage == Stage.CLOSING || (committing && call.equals("sendto"));
    }

    @Override
    public String toString() {
        return side + " " + stage + " " + call + " " + callers.subList(0, Math.min(8, callers.size()));
    }
}
