/* Computes with every signal blocked, by libc and by system call, and finds none pending. */
#include "host.h"
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

static sigset_t all, none;

static void *work(void *is_raw) {
  struct signalfd_siginfo info;
  int fd = signalfd(-1, &all, SFD_NONBLOCK);
  CHECK(is_raw ? !syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, 8)
               : !pthread_sigmask(SIG_SETMASK, &all, NULL));
  for (int i = 0; i < 5; i++) {
    burn(10000);
    CHECK(read(fd, &info, sizeof info) == -1 && errno == EAGAIN);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
    CHECK(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0);
    mark(1);
  }
  return NULL;
}

int main(void) {
  memset(&all, 0xff, sizeof all);
  work(NULL);
  join(start(work, &all));
  return report(10);
}
