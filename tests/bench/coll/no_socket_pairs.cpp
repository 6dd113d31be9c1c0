// Preloaded, this refuses the socket pairs through which ranks pass descriptors, as a sandbox might.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

extern "C" int socketpair(int domain, int type, int protocol, int fds[2]) noexcept {
  if ((type & 0xF) != SOCK_SEQPACKET)
    return static_cast<int>(syscall(SYS_socketpair, domain, type, protocol, fds));
  errno = EPERM;
  return -1;
}
