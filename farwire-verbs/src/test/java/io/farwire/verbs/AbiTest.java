package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import io.farwire.verbs.internal.Barrier;
import io.farwire.verbs.internal.Constants;
import io.farwire.verbs.internal.Field;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.Struct;
import io.farwire.verbs.internal.VerbsStructs.IbvRecvWr;
import io.farwire.verbs.internal.VerbsStructs.IbvSendWr;
import io.farwire.verbs.libc.FileDescriptors;
import io.farwire.verbs.libc.SocketAddresses;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Generates a C program from the Java declarations, so that whatever is added to them is checked too. */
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

    /** From a C expression to the value that Java assumes. */
    private final Map<String, Long> assumed = new LinkedHashMap<>();

    @Test
    void everySizeOffsetAndConstantMatchesTheInstalledHeaders(@TempDir Path folder) throws Exception {
        for (Class<?> type : classesOfTheModule()) {
            if (type.isEnum() && type.getPackage().equals(Verbs.class.getPackage())) {
                assumeEnum(type);
            }
            for (Struct struct : constants(type, Struct.class)) {
                assumeStruct(struct, constants(type, Field.class));
            }
        }
        for (var constant : Constants.class.getFields()) {
            assumed.put(constant.getName(), constant.getLong(null));
        }
        for (Class<?> type : List.of(FileDescriptors.class, SocketAddresses.class)) {
            for (var constant : type.getDeclaredFields()) {
                if (constant.getName().matches("(O|F|AF)_.*")) {
                    constant.setAccessible(true);
                    assumed.put(constant.getName(), constant.getLong(null));
                }
            }
        }
        assumed.put("SYS_membarrier", (long) Barrier.SYS_MEMBARRIER);

        assertThat(assumed).containsKeys("offsetof(struct ibv_wc, qp_num)", "IBV_WC_WR_FLUSH_ERR", "IBV_SEND_INLINE");
        assertThat(evaluateInC(folder)).containsExactlyInAnyOrderEntriesOf(assumed);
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

    private void assumeStruct(Struct struct, List<Field> fields) {
        assumed.put("sizeof(%s)".formatted(struct.name()), struct.size());
        for (Field field : fields) {
            assumed.put("offsetof(%s, %s)".formatted(struct.name(), field.name()), field.offset());
            assumed.put("sizeof(((%s *) 0)->%s)".formatted(struct.name(), field.name()), (long) field.size());
        }
    }

    @SuppressWarnings("EnumOrdinal") // The ordinals are what is under test.
    private void assumeEnum(Class<?> type) {
        assertThat(ENUM_PREFIXES).containsKey(type);
        for (Object each : type.getEnumConstants()) {
            Enum<?> constant = (Enum<?>) each;
            long value = switch (constant) {
                case Errno errno -> errno.code();
                case Access access -> access.code;
                default -> constant.ordinal();
            };
            if (!constant.name().equals("UNKNOWN")) {
                assumed.put(ENUM_PREFIXES.get(type) + constant.name(), value);
            }
        }
    }

    private Map<String, Long> evaluateInC(Path folder) throws IOException {
        var source = new StringBuilder("#define _GNU_SOURCE\n");
        HEADERS.forEach(header -> source.append("#include <%s>\n".formatted(header)));
        source.append("int main(void) {\n");
        assumed.keySet().forEach(value -> source.append("printf(\"%1$s=%%ld\\n\", (long) (%1$s));\n".formatted(value)));
        Path file = Files.writeString(folder.resolve("abi.c"), source.append("}\n"));
        String program = folder.resolve("abi").toString();
        Child.run("cc", "-o", program, file.toString());

        Map<String, Long> values = new HashMap<>();
        Child.run(program)
                .lines()
                .map(line -> line.split("=", 2))
                .forEach(pair -> values.put(pair[0], Long.valueOf(pair[1])));
        return values;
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
