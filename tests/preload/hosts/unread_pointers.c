/* Passes bad pointers to calls that fail for another reason before they look at them. */
#include "host.h"
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

int main(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *good = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void *bad = good + page;
  CHECK(mprotect(bad, page, PROT_NONE) == 0);
  memset(good, 'a', page);
  CHECK(open(good + page - 10, O_RDONLY) == -1 && errno == EFAULT);
  CHECK(open(good, O_RDONLY) == -1);
  CHECK(open(bad, O_TMPFILE | O_RDONLY, 0) == -1);
  if (errno == EFAULT)
    return skip("the kernel reads a path first");
  CHECK(errno == EINVAL);
  CHECK(unlinkat(AT_FDCWD, bad, -1) == -1 && errno == EINVAL);
  CHECK(rename("/missing/file", bad) == -1 && errno == ENOENT);
  CHECK(fopen(bad, "?") == NULL && errno == EINVAL);
  CHECK(connect(-1, bad, 16) == -1 && errno == EBADF);
  CHECK(sendmsg(-1, bad, 0) == -1 && recvmsg(-1, bad, 0) == -1 && errno == EBADF);
  CHECK(recvfrom(-1, good, 1, 0, bad, bad) == -1 && errno == EBADF);
  CHECK(pipe(bad) == -1 && errno == EFAULT);
  /* An address that ends with its page, and a peer's that is cut short by it. */
  int server = socket(AF_UNIX, SOCK_DGRAM, 0);
  struct sockaddr_un *name = (void *)(good + page - 8);
  socklen_t room = 4;
  name->sun_family = AF_UNIX;
  CHECK(bind(server, (void *)name, 8) == 0 && sendto(server, "x", 1, 0, (void *)name, 8) == 1);
  CHECK(recvfrom(server, good, 1, 0, (void *)(good + page - 4), &room) == 1 && room > 4);
  mark(100);
  return report(100);
}
