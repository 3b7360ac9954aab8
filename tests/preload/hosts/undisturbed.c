/* Looks for traces of a guest: in dlerror, its children, its descriptors, signals and heap. */
#include "host.h"
#include <dlfcn.h>
#include <malloc.h>
#include <poll.h>

int main(void) {
  CHECK(dlerror() == NULL && dlopen("no-such-library.so", RTLD_NOW) == NULL);
  CHECK(poll(NULL, 0, 0) == 0 && access("/", F_OK) == 0 && usleep(1) == 0);
  CHECK(dlerror() != NULL);
  CHECK(wait(NULL) == -1 && errno == ECHILD);
  size_t in_use = mallinfo2().uordblks;
  mark(10000);
  CHECK(mallinfo2().uordblks == in_use);
  for (int fd = 3; fd < 1024; fd++)
    CHECK(fcntl(fd, F_GETFD) != FD_CLOEXEC); /* Any other may have been inherited. */
  sigset_t pending = {{0}};                  /* The kernel fills only its start. */
  CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
  void *block = marker_malloc(100);
  CHECK(malloc_usable_size(block) >= 100 && malloc_usable_size(block) < 128);
  return report(10000);
}
