package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Abi;
import io.farwire.verbs.internal.Barrier;
import io.farwire.verbs.internal.Constants;
import io.farwire.verbs.internal.Field;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.Struct;
import io.farwire.verbs.internal.VerbsStructs.IbvRecvWr;
import io.farwire.verbs.internal.VerbsStructs.IbvSendWr;
import io.farwire.verbs.libc.FileDescriptors;
import io.farwire.verbs.libc.SocketAddresses;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Generates C assertions from the Java declarations, so that whatever is added to them is checked too. */
class AbiTest {
    private static final List<String> HEADERS = List.of(
            "stddef.h",
            "stdio.h",
            "errno.h",
            "dlfcn.h",
            "fcntl.h",
            "poll.h",
            "sys/syscall.h",
            "linux/membarrier.h",
            "infiniband/verbs.h",
            "rdma/rdma_cma.h");

    private static final Map<Class<?>, String> ENUM_PREFIXES = Map.of(
            Errno.class, "",
            Access.class, "IBV_ACCESS_",
            CompletionStatus.class, "IBV_WC_",
            AsyncEvent.Type.class, "IBV_EVENT_",
            CmEvent.Type.class, "RDMA_CM_EVENT_",
            GidEntry.Type.class, "IBV_GID_TYPE_",
            PortAttributes.State.class, "IBV_PORT_",
            PortAttributes.LinkLayer.class, "IBV_LINK_LAYER_",
            Verbs.ForkSafety.class, "IBV_FORK_");

    @ParameterizedTest
    @EnumSource
    void everySizeOffsetAndConstantMatchesTheInstalledHeaders(Abi abi, @TempDir Path folder) throws Exception {
        assertThat(abi.check(AbiTest.class, HEADERS, folder))
                .contains("offsetof(struct ibv_wc, qp_num)", "abi_compat", "IBV_WC_WR_FLUSH_ERR", "IBV_SEND_INLINE");
    }

    static void main(String[] architecture) throws Exception {
        Abi.pretend(architecture[0]);
        for (Class<?> type : classesOfTheModule()) {
            if (type.isEnum() && type.getPackage().equals(Verbs.class.getPackage())) {
                assumeEnum(type);
            }
            for (Struct struct : constants(type, Struct.class)) {
                assumeStruct(struct, constants(type, Field.class));
            }
        }
        for (var constant : Constants.class.getFields()) {
            Abi.assume(constant.getName(), constant.getLong(null));
        }
        for (Class<?> type : List.of(FileDescriptors.class, SocketAddresses.class)) {
            for (var constant : type.getDeclaredFields()) {
                if (constant.getName().matches("(O|F|AF)_.*")) {
                    constant.setAccessible(true);
                    Abi.assume(constant.getName(), constant.getLong(null));
                }
            }
        }
        Abi.assume("SYS_membarrier", Barrier.SYS_MEMBARRIER);
    }

    @Test
    void everyFunctionThatIsNotInlineHasASymbol() {
        assertThat(Arrays.stream(Function.values()).filter(function -> function.address() == 0))
                .containsExactly(Function.IBV_QUERY_DEVICE_EX, Function.IBV_ALLOC_MW, Function.IBV_DEALLOC_MW);
    }

    @Test
    void aSendRequestBeginsWithTheFieldsOfAReceive() throws Exception {
        assertThat(constants(IbvSendWr.class, Field.class)).containsAll(constants(IbvRecvWr.class, Field.class));
    }

    private static void assumeStruct(Struct struct, List<Field> fields) {
        Abi.assume("sizeof(%s)".formatted(struct.name()), struct.size());
        for (Field field : fields) {
            Abi.assume("offsetof(%s, %s)".formatted(struct.name(), field.name()), field.offset());
            Abi.assume("sizeof(((%s *) 0)->%s)".formatted(struct.name(), field.name()), field.size());
        }
    }

    @SuppressWarnings("EnumOrdinal") // The ordinals are what is under test.
    private static void assumeEnum(Class<?> type) {
        assertThat(ENUM_PREFIXES).containsKey(type);
        for (Object each : type.getEnumConstants()) {
            Enum<?> constant = (Enum<?>) each;
            long value = switch (constant) {
                case Errno errno -> errno.code();
                case Access access -> access.code;
                default -> constant.ordinal();
            };
            if (!constant.name().equals("UNKNOWN")) {
                Abi.assume(ENUM_PREFIXES.get(type) + constant.name(), value);
            }
        }
    }

    private static <T> List<T> constants(Class<?> holder, Class<T> type) throws IllegalAccessException {
        List<T> found = new ArrayList<>();
        for (var field : holder.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) && type.isAssignableFrom(field.getType())) {
                found.add(type.cast(field.get(null)));
            }
        }
        return found;
    }

    private static List<Class<?>> classesOfTheModule() throws Exception {
        Path root = Path.of(
                Verbs.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        List<Class<?>> classes = new ArrayList<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (String file :
                    files.map(path -> root.relativize(path).toString()).toList()) {
                if (file.endsWith(".class") && !file.endsWith("-info.class")) {
                    classes.add(Class.forName(file.replace(".class", "").replace('/', '.')));
                }
            }
        }
        return classes;
    }
}
