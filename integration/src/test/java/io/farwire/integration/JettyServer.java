package io.farwire.integration;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/** Jetty as it comes, on the given host, answering each request with its body until standard input ends. */
final class JettyServer extends Handler.Abstract {
    public static void main(String[] arguments) throws Exception {
        var server = new Server(new InetSocketAddress(arguments[0], 0));
        server.setHandler(new JettyServer());
        server.start();
        IO.println("serving " + server.getURI());
        IO.readln();
        server.stop();
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) throws IOException {
        response.write(true, Content.Source.asByteBuffer(request), callback);
        return true;
    }
}
