package io.farwire.internal.runtime.os;

import java.util.Locale;

/** The system calls in use, with their numbers on x86-64 and on aarch64. */
enum Syscall {
    ACCEPT4(288, 242),
    BIND(49, 200),
    CLOSE(3, 57),
    CONNECT(42, 203),
    EPOLL_CREATE1(291, 20),
    EPOLL_CTL(233, 21),
    EPOLL_PWAIT(281, 22),
    EVENTFD2(290, 19),
    FCNTL(72, 25),
    FSTATFS(138, 44),
    FTRUNCATE(77, 46),
    GETCPU(309, 168),
    GETPEERNAME(52, 205),
    GETSOCKNAME(51, 204),
    GETSOCKOPT(55, 209),
    LISTEN(50, 201),
    LSEEK(8, 62),
    MADVISE(28, 233),
    MEMFD_CREATE(319, 279),
    MINCORE(27, 232),
    MMAP(9, 222),
    MREMAP(25, 216),
    MUNMAP(11, 215),
    PRLIMIT64(302, 261),
    RECVFROM(45, 207),
    RECVMSG(47, 212),
    SCHED_GETAFFINITY(204, 123),
    SCHED_SETAFFINITY(203, 122),
    SENDMSG(46, 211),
    SENDTO(44, 206),
    SETSOCKOPT(54, 208),
    SHUTDOWN(48, 210),
    SOCKET(41, 198),
    WRITE(1, 64);

    final long number;

    Syscall(int x86, int arm) {
        number = HostPlatform.X86_64 ? x86 : arm;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
