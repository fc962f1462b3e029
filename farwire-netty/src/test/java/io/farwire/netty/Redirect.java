package io.farwire.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.resolver.AbstractAddressResolver;
import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** A resolver that replaces one port with an address, and lets nothing but loopback through. */
final class Redirect extends AddressResolverGroup<InetSocketAddress> {
    private final int port;
    private final InetSocketAddress target;

    Redirect(int port, InetSocketAddress target) {
        this.port = port;
        this.target = target;
    }

    private InetSocketAddress redirect(InetSocketAddress asked) {
        InetAddress host = asked.isUnresolved() ? InetAddress.ofLiteral(asked.getHostString()) : asked.getAddress();
        assertThat(host.isLoopbackAddress()).as("%s is loopback", host).isTrue();
        return asked.getPort() == port ? target : new InetSocketAddress(host, asked.getPort());
    }

    @Override
    protected AddressResolver<InetSocketAddress> newResolver(EventExecutor executor) {
        return new AbstractAddressResolver<InetSocketAddress>(executor, InetSocketAddress.class) {
            @Override
            protected boolean doIsResolved(InetSocketAddress address) {
                return false;
            }

            @Override
            protected void doResolve(InetSocketAddress address, Promise<InetSocketAddress> result) {
                result.setSuccess(redirect(address));
            }

            @Override
            protected void doResolveAll(InetSocketAddress address, Promise<List<InetSocketAddress>> result) {
                result.setSuccess(List.of(redirect(address)));
            }
        };
    }
}
