package io.farwire.contract;

import io.farwire.Node;
import io.farwire.testkit.Driver;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/** A test of a {@link Contract}. It runs once for each carrier: those with a card in an RDMA test, else the others. */
@TestTemplate
@ExtendWith(OnEachTransport.Carriers.class)
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface OnEachTransport {
    /**
     * Tags a topic to which it should not matter how a connection was made. In the lab its tests run over
     * {@code rdma://} on rxe and over {@code rdmacm://} on siw, and only with {@code --all} the other way round too.
     */
    String ONCE_CONNECTED = "once-connected";

    /** Carriers that the promise does not apply to. */
    TestTransport[] except() default {};

    final class Carriers implements TestTemplateInvocationContextProvider {
        @Override
        public boolean supportsTestTemplate(ExtensionContext context) {
            return true;
        }

        @Override
        public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
            return true;
        }

        @Override
        public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext test) {
            boolean rdma = test.getTags().contains("rdma");
            List<TestTransport> excepted = List.of(test.getRequiredTestMethod()
                    .getAnnotation(OnEachTransport.class)
                    .except());
            ExtensionContext.Store topic = test.getParent().orElseThrow().getStore(ExtensionContext.Namespace.GLOBAL);
            List<TestTransport> carriers = Stream.of(TestTransport.values())
                    .filter(testTransport -> testTransport.isRdma() == rdma && !excepted.contains(testTransport))
                    .toList();
            if (carriers.size() > 1 && test.getTags().contains(ONCE_CONNECTED) && isHurried()) {
                carriers = List.of(TestTransport.RDMA.isOn(Driver.RXE) ? TestTransport.RDMA : TestTransport.RDMACM);
            }
            return carriers.stream()
                    .map(testTransport -> new Run(topic.computeIfAbsent(testTransport, Usual::new, Usual.class)));
        }

        private static boolean isHurried() {
            return TestTransport.RDMA.isEmulated() && !Boolean.getBoolean("testkit.all");
        }
    }

    /** Two nodes with the usual settings. The tests of a topic share them, as opening a card is slow. */
    record Usual(TestTransport testTransport, Node server, Node client) implements AutoCloseable {
        Usual(TestTransport testTransport) {
            this(testTransport, testTransport.open(), testTransport.open());
        }

        @Override
        public void close() {
            client.close();
            server.close();
        }
    }

    record Run(Usual usual) implements TestTemplateInvocationContext, BeforeEachCallback {
        @Override
        public String getDisplayName(int invocation) {
            return usual.testTransport().name();
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public void beforeEach(ExtensionContext context) {
            Contract contract = (Contract) context.getRequiredTestInstance();
            contract.testTransport = usual.testTransport();
            contract.serverNode = usual.server();
            contract.clientNode = usual.client();
        }
    }
}
