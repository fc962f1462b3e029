package io.farwire.verbs;

import io.farwire.verbs.internal.Field;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvContext;
import io.farwire.verbs.internal.VerbsStructs.IbvDeviceAttr;
import io.farwire.verbs.internal.VerbsStructs.IbvGidEntry;
import io.farwire.verbs.internal.VerbsStructs.IbvPortAttr;
import io.farwire.verbs.internal.VerbsStructs.VerbsContext;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/** Reads the attributes of a context, as the inline functions of {@code verbs.h} do, and from older libraries too. */
final class Queries {
    /** The kernel takes the table's size in bytes as a 16-bit number. */
    private static final int MOST_GIDS = (int) (0xffff / IbvGidEntry.TYPE.size());

    private Queries() {}

    static DeviceAttributes device(long context) {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = IbvDeviceAttr.TYPE.allocate(arena);
            Function.Result result = Calls.attemptAt(
                    extension(context, VerbsContext.QUERY_DEVICE_EX),
                    Function.IBV_QUERY_DEVICE_EX,
                    context,
                    0,
                    attributes,
                    IbvDeviceAttr.TYPE.size());
            if (Calls.failedWith(result, Errno.ENOSYS) || Calls.failedWith(result, Errno.EOPNOTSUPP)) {
                attributes = IbvDeviceAttr.TYPE.allocate(arena);
                result = Calls.attempt(Function.IBV_QUERY_DEVICE, context, attributes);
            }
            Calls.check(Function.IBV_QUERY_DEVICE, "", result);
            return Copies.OfDevice.at(attributes);
        }
    }

    static PortAttributes port(long context, int port) {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = IbvPortAttr.TYPE.allocate(arena);
            long extended = extension(context, VerbsContext.QUERY_PORT);
            Function.Result result = Calls.attemptAt(
                    extended != 0 ? extended : Function.IBV_QUERY_PORT.address(),
                    Function.IBV_QUERY_PORT,
                    context,
                    port,
                    attributes,
                    IbvPortAttr.TYPE.size());
            Calls.check(Function.IBV_QUERY_PORT, " of port " + port, result);
            return Copies.OfPort.at(port, attributes);
        }
    }

    static List<GidEntry> gids(long context, PortAttributes port) {
        try (Arena arena = Arena.ofConfined()) {
            long size = IbvGidEntry.TYPE.size();
            long table = IbvGidEntry.TYPE.allocate(arena, MOST_GIDS);
            Function.Result result = Calls.attempt(Function._IBV_QUERY_GID_TABLE, context, table, MOST_GIDS, 0, size);
            if (Calls.failedWith(result, Errno.ENOSYS)) {
                return untypedGids(context, port);
            }
            long end = table + size * Calls.check(Function._IBV_QUERY_GID_TABLE, "", result);
            List<GidEntry> entries = new ArrayList<>();
            for (long entry = table; entry < end; entry += size) {
                if (IbvGidEntry.PORT_NUM.get(entry) == port.number()) {
                    entries.add(new Copies.OfGid(
                            IbvGidEntry.GID_INDEX.get(entry),
                            Gid.of(IbvGidEntry.GID.get(entry)),
                            Calls.decode(GidEntry.Type.values(), IbvGidEntry.GID_TYPE.get(entry)),
                            IbvGidEntry.NDEV_IFINDEX.get(entry)));
                }
            }
            return List.copyOf(entries);
        }
    }

    /** For libraries before rdma-core 32, which report a hole in the table as a GID of zeroes. */
    static List<GidEntry> untypedGids(long context, PortAttributes port) {
        try (Arena arena = Arena.ofConfined()) {
            long entry = IbvGidEntry.TYPE.allocate(arena);
            List<GidEntry> entries = new ArrayList<>();
            for (int index = 0; index < port.gidTableLength(); index++) {
                Calls.call(Function.IBV_QUERY_GID, context, port.number(), index, entry + IbvGidEntry.GID.offset());
                Gid gid = Gid.of(IbvGidEntry.GID.get(entry));
                if (gid.prefix() != 0 || gid.interfaceId() != 0) {
                    entries.add(new Copies.OfGid(index, gid, GidEntry.Type.UNKNOWN, 0));
                }
            }
            return List.copyOf(entries);
        }
    }

    /** A function from the table that grows downwards before the context, or 0 if the table does not reach it. */
    private static long extension(long context, Field.U64 function) {
        if (IbvContext.ABI_COMPAT.get(context) != -1) {
            return 0;
        }
        long table = context - VerbsContext.CONTEXT.offset();
        return VerbsContext.SZ.get(table) >= VerbsContext.TYPE.size() - function.offset() ? function.get(table) : 0;
    }
}
