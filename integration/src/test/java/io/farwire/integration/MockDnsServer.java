package io.farwire.integration;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.farwire.testkit.Await;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A name server on loopback, over UDP and TCP. Every name has the address {@link #LOOPBACK}, and no other record. */
final class MockDnsServer implements AutoCloseable {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    /** Over UDP, the answer for this name is empty and marked as truncated. */
    static final String TRUNCATED_NAME = "long.farwire.test";

    private static final int MAX_PORTS_TO_TRY = 100;
    private static final int HEADER_BYTES = 12;
    private static final int MAX_MESSAGE_BYTES = 512;
    private static final int AUTHORITATIVE_ANSWER = 0x8400;
    private static final int TRUNCATED = 0x200;
    private static final int POINTER = 0xC000;
    private static final short TYPE_A = 1;
    private static final short CLASS_INTERNET = 1;
    private static final int TTL_SECONDS = 60;

    private record Port(ServerSocket tcp, DatagramSocket udp) {}

    private final Port port = bindBoth();
    private final ExecutorService threads = Executors.newFixedThreadPool(2);
    private final List<String> questions = new CopyOnWriteArrayList<>();

    MockDnsServer() throws IOException {
        var _ = threads.submit(this::serveUdp);
        var _ = threads.submit(this::serveTcp);
    }

    /** The kernel picks a port that is free for one protocol, which may be taken for the other. */
    private static Port bindBoth() throws IOException {
        for (int tried = 0; tried < MAX_PORTS_TO_TRY; tried++) {
            ServerSocket tcp = new ServerSocket(0, 0, LOOPBACK);
            try {
                return new Port(tcp, new DatagramSocket(tcp.getLocalSocketAddress()));
            } catch (BindException _) {
                tcp.close();
            }
        }
        throw new BindException("No port is free for both TCP and UDP.");
    }

    InetSocketAddress address() {
        return new InetSocketAddress(LOOPBACK, port.tcp().getLocalPort());
    }

    /** The questions for an IPv4 address, each as "udp NAME" or "tcp NAME". */
    List<String> questions() {
        return List.copyOf(questions);
    }

    /** It ends by the exception that closing the socket causes. */
    private Void serveUdp() throws IOException {
        while (true) {
            DatagramPacket packet = new DatagramPacket(new byte[MAX_MESSAGE_BYTES], MAX_MESSAGE_BYTES);
            port.udp().receive(packet);
            packet.setData(answer(packet.getData(), true));
            port.udp().send(packet);
        }
    }

    private Void serveTcp() throws IOException {
        while (true) {
            try (Socket client = port.tcp().accept()) {
                client.setSoTimeout((int) Await.DEADLINE.toMillis());
                DataInputStream input = new DataInputStream(client.getInputStream());
                byte[] answer = answer(input.readNBytes(input.readUnsignedShort()), false);
                DataOutputStream output = new DataOutputStream(client.getOutputStream());
                output.writeShort(answer.length);
                output.write(answer);
            }
        }
    }

    private byte[] answer(byte[] query, boolean overUdp) {
        ByteBuffer question = ByteBuffer.wrap(query).position(HEADER_BYTES);
        String name = readName(question);
        boolean wantsIpv4 = question.getShort() == TYPE_A;
        int questionEnd = question.position() + Short.BYTES;
        if (wantsIpv4) {
            questions.add((overUdp ? "udp " : "tcp ") + name);
        }
        boolean truncates = wantsIpv4 && overUdp && name.equals(TRUNCATED_NAME);
        boolean hasRecord = wantsIpv4 && !truncates;

        ByteBuffer answer = ByteBuffer.allocate(MAX_MESSAGE_BYTES);
        answer.put(query, 0, Short.BYTES).putShort((short) (AUTHORITATIVE_ANSWER | (truncates ? TRUNCATED : 0)));
        // The numbers of questions and of answers, and none in the other two sections.
        answer.putShort((short) 1).putShort((short) (hasRecord ? 1 : 0)).putInt(0);
        answer.put(query, HEADER_BYTES, questionEnd - HEADER_BYTES);
        if (hasRecord) {
            byte[] address = LOOPBACK.getAddress();
            answer.putShort((short) (POINTER | HEADER_BYTES)).putShort(TYPE_A).putShort(CLASS_INTERNET);
            answer.putInt(TTL_SECONDS).putShort((short) address.length).put(address);
        }
        return Arrays.copyOf(answer.array(), answer.position());
    }

    private static String readName(ByteBuffer question) {
        StringJoiner name = new StringJoiner(".");
        for (int length = question.get(); length > 0; length = question.get()) {
            byte[] label = new byte[length];
            question.get(label);
            name.add(new String(label, US_ASCII));
        }
        return name.toString();
    }

    @Override
    public void close() throws IOException {
        port.udp().close();
        port.tcp().close();
        threads.close();
    }
}
