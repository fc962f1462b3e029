/**
 * What an adapter needs beyond the API, to run Farwire inside another framework: loops that the framework's threads
 * drive, and connections with socket semantics. {@link io.farwire.spi.Adapters} makes everything here.
 *
 * <p>An adapter opens one node, and a loop for each of its threads. The first thread to poll a loop owns it.
 *
 * {@snippet :
 * HostedNode node = Adapters.openNode(Adapters.socketSettings(Settings.builder().build()), null);
 * HostedLoop loop = node.newLoop(false);
 * HostedLoop.Options any = new HostedLoop.Options(null, null);
 *
 * HostedNode.Binding binding = node.bind(HostedNode.BootstrapTransport.TCP, address);
 * binding.open(loop.events(), peer -> {
 *     SocketStream stream = node.pool().newStream(onChange);
 *     loop.admit(peer, any, _ -> stream, stream::end);
 * }, onBroken);
 * while (running) {
 *     loop.events().poll(IoLoop.FOREVER_NANOS);
 * }
 *
 * binding.close();
 * loop.close();
 * node.close();
 * }
 *
 * <p>Applications do not need this package, and it may change in any release. Farwire implements its interfaces, apart
 * from those that say otherwise.
 */
package io.farwire.spi;
