package io.farwire.faults;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Loads Farwire with a hook before each of its allocations, and makes one of them throw {@link OutOfMemoryError}. Only
 * Farwire's own threads are struck: a call that throws on the application's thread is the application's to handle.
 */
public final class HeapFaults extends ClassLoader {
    private static final int NONE = -1;
    private static final ClassDesc SELF = ClassDesc.of(HeapFaults.class.getName());
    private static final MethodTypeDesc HOOK = MethodTypeDesc.of(ConstantDescs.CD_void, ConstantDescs.CD_int);

    private static final List<String> SITES = new CopyOnWriteArrayList<>();
    private static final Set<Integer> REACHED = new ConcurrentSkipListSet<>();
    private static final AtomicInteger ARMED = new AtomicInteger(NONE);

    HeapFaults() {
        super(HeapFaults.class.getClassLoader());
    }

    /** Runs the program of this package that the first argument names, with the second. */
    static void main(String[] arguments) throws ReflectiveOperationException {
        new HeapFaults()
                .loadClass(HeapFaults.class.getPackageName() + "." + arguments[0])
                .getMethod("run", String.class)
                .invoke(null, arguments[1]);
        // The nodes of a trial that was not survived are still open.
        System.exit(0);
    }

    public static void beforeAllocation(int site) {
        if (Thread.currentThread().getName().startsWith("farwire-")) {
            REACHED.add(site);
            if (ARMED.compareAndSet(site, NONE)) {
                throw new OutOfMemoryError("on purpose, in " + SITES.get(site));
            }
        }
    }

    /** The sites that Farwire's threads have passed so far. */
    public static List<Integer> reached() {
        return List.copyOf(REACHED);
    }

    public static void forgetReached() {
        REACHED.clear();
    }

    public static String describe(int site) {
        return SITES.get(site);
    }

    /** The next allocation there fails. */
    public static void arm(int site) {
        ARMED.set(site);
    }

    /** Returns whether the allocation had failed. */
    public static boolean disarm() {
        return ARMED.getAndSet(NONE) == NONE;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.farwire.") || name.equals(HeapFaults.class.getName())) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
                if (file == null) {
                    throw new ClassNotFoundException(name);
                }
                boolean isLibrary = name.startsWith("io.farwire.internal.") || name.startsWith("io.farwire.verbs.");
                byte[] bytes = isLibrary ? hook(name, file.readAllBytes()) : file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException unreadable) {
                throw new ClassNotFoundException(name, unreadable);
            }
        }
    }

    private static byte[] hook(String className, byte[] original) {
        String shortName = className.replaceFirst("io\\.farwire\\.(internal\\.)?", "");
        int[] line = {0};
        CodeTransform hooking = (code, element) -> {
            if (element instanceof LineNumber number) {
                line[0] = number.line();
            } else if (allocates(element)) {
                SITES.add(shortName + ":" + line[0]);
                code.loadConstant(SITES.size() - 1).invokestatic(SELF, "beforeAllocation", HOOK);
            }
            code.with(element);
        };
        ClassFile files = ClassFile.of();
        // A class whose initialiser has thrown can never be used again, whatever Farwire does.
        return files.transformClass(
                files.parse(original),
                ClassTransform.transformingMethodBodies(
                        method -> !method.methodName().equalsString("<clinit>"), hooking));
    }

    /** A lambda that captures nothing is made only once. */
    private static boolean allocates(CodeElement element) {
        return element instanceof NewObjectInstruction
                || element instanceof NewPrimitiveArrayInstruction
                || element instanceof NewReferenceArrayInstruction
                || (element instanceof InvokeDynamicInstruction call
                        && call.typeSymbol().parameterCount() > 0
                        && !call.name().stringValue().endsWith("Switch"));
    }
}
