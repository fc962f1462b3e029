package io.farwire.internal.transport.rdma.route;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.testkit.Fuzz;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The notes that choose an RDMA path: a true offer or answer, garbled by the input. */
public final class RouteTarget {
    private static final List<Candidates> CLIENTS = hosts(1);
    private static final List<Candidates> SERVERS = hosts(2);

    private RouteTarget() {}

    private static List<Candidates> hosts(int number) {
        String address = "192.0.2." + number;
        return Stream.of(
                        Host.at(address).roce("mlx5_0", address + "/24", "2001:db8::" + number + "/64"),
                        Host.at(address).iwarp("siw0", address + "/24"),
                        Host.at(address).infiniband("mlx5_0", number, "fe80::" + number, address + "/24"))
                .map(Host::candidates)
                .toList();
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider input) throws NoRoute {
        int kind = input.consumeInt(0, CLIENTS.size() - 1);
        Candidates client = CLIENTS.get(kind);
        Candidates server = SERVERS.get(kind);
        byte[] offer = server.offer();
        byte[] answer = client.pairs(ByteBuffer.wrap(offer).order(ByteOrder.LITTLE_ENDIAN))
                .getFirst()
                .answer();
        try {
            AddressPair path = input.consumeBoolean()
                    ? client.pairs(garbled(offer, input)).getFirst()
                    : server.accept(garbled(answer, input));
            path.route(
                    Config.defaults().route(), new RetryPolicy(16, 6, false), Fabric.Priority.NONE, 0, 2, 0, 0, 1, 1);
            checkPrintable(path.toString());
            Fuzz.reach("path");
        } catch (NoRoute why) {
            checkPrintable(why.getMessage());
            Fuzz.reach("no route");
        } catch (ProtocolViolation | BufferUnderflowException refused) {
            Fuzz.reach("refused");
        }
    }

    private static ByteBuffer garbled(byte[] note, FuzzedDataProvider input) {
        for (int flips = input.consumeInt(0, 15); flips > 0; flips--) {
            note[input.consumeInt(0, note.length - 1)] = input.consumeByte();
        }
        int length = input.consumeInt(0, 7) == 7 ? input.consumeInt(0, Upgrade.MAX_NOTE_BYTES) : note.length;
        return ByteBuffer.wrap(Arrays.copyOf(note, length)).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static void checkPrintable(String text) {
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw new AssertionError("A note put a control character in: " + text);
        }
    }
}
