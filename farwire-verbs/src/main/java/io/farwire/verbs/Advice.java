package io.farwire.verbs;

import org.jspecify.annotations.Nullable;

/** The likely cause of a failure, and its fix. */
final class Advice {
    private static final String LOCKED_MEMORY =
            "The locked-memory limit is probably too low. Raise it with 'ulimit -l',"
                    + " LimitMEMLOCK= under systemd or --ulimit memlock=-1 in a container, or grant CAP_IPC_LOCK.";
    private static final String DEVICE_FILES = "The files in /dev/infiniband are missing or closed to this user. Check"
            + " their permissions, pass them into the container, or run 'modprobe -a ib_uverbs rdma_ucm'.";

    private Advice() {}

    static String on(String call, Errno errno) {
        String particular = particular(call, errno);
        if (particular != null) {
            return particular;
        }
        return errno == Errno.ETIMEDOUT && call.startsWith("ibv_")
                ? "The card's firmware did not answer. The kernel's log (dmesg) may say why."
                : general(errno);
    }

    private static @Nullable String particular(String call, Errno errno) {
        return switch (call) {
            case "ibv_open_device", "rdma_create_event_channel" ->
                switch (errno) {
                    case EACCES, EPERM, ENOENT, ENODEV -> DEVICE_FILES;
                    default -> null;
                };
            case "ibv_reg_mr" ->
                switch (errno) {
                    case ENOMEM, EPERM -> LOCKED_MEMORY;
                    case EFAULT ->
                        "Linux cannot pin the range: it is unmapped, a mapping of a file on disk with write rights, or up to Linux 6.1 a read-only mapping. Register anonymous or tmpfs memory, or drop the write rights.";
                    case EINVAL ->
                        "The device refuses this size or these rights. Compare them with Device.attributes().";
                    default -> null;
                };
            case "ibv_create_cq", "ibv_resize_cq", "ibv_create_qp" ->
                switch (errno) {
                    case EOPNOTSUPP ->
                        call.equals("ibv_create_qp")
                                ? "This device, or its provider in this rdma-core, has no reliable connections. Use another device, or upgrade rdma-core."
                                : null;
                    case ENOMEM, EPERM -> LOCKED_MEMORY;
                    case EINVAL -> "A depth, gather length or inline size is beyond the device's limits. Ask for less.";
                    default -> null;
                };
            case "ibv_modify_qp" ->
                switch (errno) {
                    case ETIMEDOUT, EHOSTUNREACH, ENETUNREACH ->
                        "The peer's address did not answer ARP or neighbour discovery. Check the route to it from this card's interface.";
                    case EINVAL, ENODATA ->
                        "The queue pair is in the wrong state, or the port, GID index, MTU or READ depth"
                                + " is not valid here. RoCE needs a GID. Compare with Device.port() and Device.gids().";
                    default -> null;
                };
            case "ibv_post_send", "ibv_post_recv" ->
                switch (errno) {
                    case EOPNOTSUPP -> "The device lacks this operation, or a window is larger than it can bind.";
                    case ENOMEM, ENOSPC ->
                        "The queue is full, or the request is larger than its capacity allows. Signal"
                                + " some sends, and poll completions before posting more.";
                    case EINVAL ->
                        "The device lacks this operation, the request exceeds the queue pair's gather length or"
                                + " inline size, or the queue pair has failed. Compare with QueuePair.capacity().";
                    default -> null;
                };
            case "rdma_bind_addr", "rdma_resolve_addr", "rdma_listen" ->
                switch (errno) {
                    case ENODEV, EADDRNOTAVAIL ->
                        "No RDMA device serves this address. Use an address of an interface that"
                                + " 'rdma link show' lists.";
                    case EADDRINUSE -> "The port is taken; iWARP shares its ports with TCP. Choose another, or 0.";
                    case EACCES -> "Ports below 1024 need CAP_NET_BIND_SERVICE. Choose a higher one.";
                    default -> null;
                };
            case "rdma_connect", "rdma_accept", "rdma_reject" ->
                switch (errno) {
                    case EINVAL ->
                        "The id is not ready for this step, the peer gave up, the READ depth is beyond the"
                                + " device's, or the private data is too long. InfiniBand and RoCE carry 56 bytes"
                                + " to connect, 196 to accept and 148 to reject.";
                    case EADDRINUSE ->
                        "iWARP shares its ports with TCP, which has this id's local one. Connect again with a new id.";
                    default -> null;
                };
            default -> null;
        };
    }

    private static String general(Errno errno) {
        return switch (errno) {
            case EIO, ENODEV ->
                "The device has failed or was removed. Close it, and open it again once 'rdma link show' lists it.";
            case EMFILE -> "This process has too many open files. Raise the limit with 'ulimit -n'.";
            case ENFILE -> "The system has too many open files. Raise the sysctl fs.file-max.";
            case ENOMEM, ENOSPC ->
                "The device or the kernel is out of resources. 'rdma resource show' lists what is in use.";
            case EOPNOTSUPP, EPROTONOSUPPORT, ENOSYS ->
                "The device or the installed rdma-core lacks this feature."
                        + " Check Device.attributes(), or upgrade rdma-core.";
            case ETIMEDOUT, ENETUNREACH, EHOSTUNREACH, ENETDOWN ->
                "The peer cannot be reached. Check its address, the route and the link.";
            case ECONNREFUSED, ECONNRESET, ECONNABORTED, ENOTCONN ->
                "The peer is not listening, or has gone. Check that it is running.";
            case EINVAL -> "An argument is out of range, or the object is in the wrong state for this call.";
            case EBUSY -> "Something still uses the object. Close that first.";
            default -> "The kernel's log (dmesg) may say why.";
        };
    }
}
