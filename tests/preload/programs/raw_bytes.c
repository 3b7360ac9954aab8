/* Opens files and moves bytes through syscall() alone: 100 into "a", 60 out of it, and 60 into "b".
 */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "tests/preload/hosts/host.h"

int main(void) {
  char bytes[64] = "";
  struct iovec part = {bytes, 20};
  int ends[2];
  long a = syscall(SYS_openat, AT_FDCWD, "a", O_RDWR | O_CREAT, 0600);
  long b = syscall(SYS_dup, syscall(SYS_openat, AT_FDCWD, "b", O_RDWR | O_CREAT, 0600));
  CHECK(syscall(SYS_pwrite64, a, bytes, 60, 0L, 0L, 0L) == 60);
  CHECK(syscall(SYS_pwritev, a, &part, 1, 60L, 0L) == 20);
  CHECK(syscall(SYS_pwritev2, a, &part, 1, 80L, 0L, 0L) == 20);
  CHECK(syscall(SYS_copy_file_range, a, NULL, b, NULL, 10L, 0L) == 10);
  CHECK(syscall(SYS_sendfile, b, a, NULL, 20L) == 20 && syscall(SYS_pipe2, ends, 0) == 0);
  CHECK(syscall(SYS_splice, a, NULL, ends[1], NULL, 10L, 0L) == 10);
  CHECK(syscall(SYS_splice, ends[0], NULL, b, NULL, 10L, 0L) == 10);
  CHECK(syscall(SYS_readv, a, &part, 1) == 20 && syscall(SYS_writev, b, &part, 1) == 20);

  struct sockaddr_un name = {AF_UNIX, "socket"};
  long fd = syscall(SYS_socket, AF_UNIX, SOCK_DGRAM, 0), size = sizeof name;
  CHECK(syscall(SYS_bind, fd, &name, size) == 0);
  CHECK(syscall(SYS_sendto, fd, bytes, 7L, 0, &name, size) == 7);
  CHECK(syscall(SYS_recvfrom, fd, bytes, 9L, 0, &name, &(socklen_t){size}) == 7);
  return 0;
}
