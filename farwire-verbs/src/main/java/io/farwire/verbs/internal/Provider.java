package io.farwire.verbs.internal;

import io.farwire.verbs.internal.SystemStructs.DlInfo;
import java.lang.foreign.Arena;

/** The data-path functions of a context, and which of them its user-space driver runs without entering the kernel. */
public record Provider(String name, DataPath postSend, DataPath postReceive, DataPath poll, DataPath arm) {
    public static Provider of(long context) {
        long postSend = VerbsStructs.IbvContext.POST_SEND.get(context);
        String name = System.getProperty("farwire.verbs.provider", nameOf(libraryHolding(postSend)));
        // With this variable set, mlx5 sleeps for ever inside a poll, which in a critical call would stop the JVM.
        boolean hardware =
                name.equals("efa") || (name.equals("mlx5") && System.getenv("MLX5_FREEZE_ON_ERROR_CQE") == null);
        boolean irdma = name.equals("irdma");
        boolean siw = name.equals("siw");
        boolean rxe = name.equals("rxe");
        return new Provider(
                name,
                DataPath.at(postSend, hardware),
                DataPath.at(VerbsStructs.IbvContext.POST_RECV.get(context), hardware || rxe || siw),
                DataPath.at(VerbsStructs.IbvContext.POLL_CQ.get(context), hardware || irdma || rxe || siw),
                DataPath.at(VerbsStructs.IbvContext.REQ_NOTIFY_CQ.get(context), hardware || irdma || siw));
    }

    public boolean isSoftware() {
        return name.equals("rxe") || name.equals("siw");
    }

    /** A device can be renamed; the library that its functions live in cannot. */
    private static String libraryHolding(long function) {
        if (Function.DLADDR.address() == 0) {
            return "unknown";
        }
        try (Arena arena = Arena.ofConfined()) {
            long info = DlInfo.TYPE.allocate(arena);
            boolean found = Function.DLADDR
                            .callAt(Function.DLADDR.address(), function, info)
                            .value()
                    != 0;
            return found ? Memory.string(DlInfo.DLI_FNAME.get(info)) : "unknown";
        }
    }

    /** Turns {@code /usr/lib/libmlx5.so.1} into mlx5, and {@code librxe-rdmav34.so} into rxe. */
    private static String nameOf(String path) {
        return path.replaceFirst("^(.*/)?(lib)?([^-./]+)[^/]*$", "$3");
    }
}
