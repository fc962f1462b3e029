package io.farwire.benchmarks.coldstart;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** An echo on the JDK's blocking socket, which is the least that a JVM can pay. */
public final class SocketEcho {
    private SocketEcho() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("serve")) {
            serve();
        } else {
            ask(Integer.parseInt(arguments[1]));
        }
    }

    private static void serve() throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            FreshProgram.announce(listener.getLocalPort());
            try (Socket client = listener.accept()) {
                client.setTcpNoDelay(true);
                InputStream input = client.getInputStream();
                input.transferTo(client.getOutputStream());
            }
        }
    }

    private static void ask(int port) throws Exception {
        byte[] message = new byte[FreshProgram.MESSAGE_BYTES];
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), port)) {
            server.setTcpNoDelay(true);
            OutputStream output = server.getOutputStream();
            DataInputStream input = new DataInputStream(server.getInputStream());
            FreshProgram.ask(() -> {
                output.write(message);
                input.readFully(message);
            });
        }
    }
}
