package io.farwire.faults.injection;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import io.farwire.Node;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes copies of the library's classes that ask {@link Injector} before each system call and each allocation. They go
 * ahead of the real ones on a child's class path, so the library itself has no hook.
 */
final class Rewriter {
    private static final ClassDesc INJECTOR = ClassDesc.of(Injector.class.getName());

    /** The code that listens, connects and shakes hands. */
    private static final Pattern CONNECTING = Pattern.compile(
            "io/farwire/internal/((runtime/os|transport/(tcp|shm)|handshake)/.*"
                    + "|node/(BoundListener|InboundHandshake|Connector|HandshakeDriver|HandshakeTable|AcceptQueue|Transports)\\b.*)");

    private static final Set<String> NOT_ALLOCATING = Set.of("typeSwitch", "enumSwitch", "equals", "hashCode");

    private Rewriter() {}

    static void copyTo(Path folder) throws IOException, URISyntaxException {
        Path library = Path.of(
                Node.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        if (Files.isDirectory(library)) {
            copy(library, folder);
        } else {
            try (FileSystem jar = FileSystems.newFileSystem(library)) {
                copy(jar.getPath("/"), folder);
            }
        }
    }

    private static void copy(Path root, Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String name = root.relativize(file).toString();
                if (CONNECTING.matcher(name).matches() || name.endsWith("/memory/MemoryPool.class")) {
                    Files.createDirectories(folder.resolve(name).getParent());
                    Files.write(folder.resolve(name), rewrite(ClassFile.of().parse(Files.readAllBytes(file))));
                }
            }
        }
    }

    private static byte[] rewrite(ClassModel type) {
        ClassTransform transform = switch (type.thisClass().asSymbol().displayName()) {
            case "Kernel" ->
                (copy, element) -> {
                    if (element instanceof MethodModel method
                            && (isSyscall(method, "call") || isSyscall(method, "attempt"))) {
                        copy.transformMethod(
                                method, MethodTransform.transformingCode(refusing(isSyscall(method, "attempt"))));
                    } else {
                        copy.with(element);
                    }
                };
            case "MemoryPool" ->
                ClassTransform.transformingMethodBodies(
                        method -> method.methodName().equalsString("take"), starting(code -> ask(code, "poolBlock")));
            default ->
                ClassTransform.transformingMethodBodies(
                        method -> !method.methodName().equalsString("<clinit>"), (code, element) -> {
                            if (allocates(element)) {
                                ask(code, "allocation");
                            }
                            code.with(element);
                        });
        };
        return ClassFile.of().transformClass(type, transform);
    }

    private static boolean isSyscall(MethodModel method, String name) {
        return method.methodName().equalsString(name)
                && method.methodType().stringValue().contains("MemorySegment");
    }

    private static boolean allocates(CodeElement element) {
        return switch (element) {
            case NewObjectInstruction _, NewPrimitiveArrayInstruction _, NewReferenceArrayInstruction _ -> true;
            // A joined string, or a lambda that captures something.
            case InvokeDynamicInstruction site ->
                site.typeSymbol().parameterCount() > 0
                        && !NOT_ALLOCATING.contains(site.name().stringValue());
            default -> false;
        };
    }

    private static void ask(CodeBuilder code, String hook) {
        code.invokestatic(INJECTOR, hook, MethodTypeDesc.of(CD_void));
    }

    /** Returns minus the errno that the injector names, or just -1 from the method that has no errno. */
    private static CodeTransform refusing(boolean withoutErrno) {
        return starting(code -> {
            Label allowed = code.newLabel();
            int result = code.allocateLocal(TypeKind.LONG);
            code.aload(code.parameterSlot(0)).lload(code.parameterSlot(2)).lload(code.parameterSlot(3));
            code.invokestatic(INJECTOR, "systemCall", MethodTypeDesc.of(CD_long, CD_Object, CD_long, CD_long));
            code.lstore(result).lload(result).lconst_0().lcmp().ifeq(allowed);
            (withoutErrno ? code.loadConstant(-1L) : code.lload(result).lneg()).lreturn();
            code.labelBinding(allowed);
        });
    }

    private static CodeTransform starting(Consumer<CodeBuilder> prologue) {
        return new CodeTransform() {
            @Override
            public void atStart(CodeBuilder code) {
                prologue.accept(code);
            }

            @Override
            public void accept(CodeBuilder code, CodeElement element) {
                code.with(element);
            }
        };
    }
}
