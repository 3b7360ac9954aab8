/* Threads compute and sleep by turns, while others only sleep. No call fails with EINTR. */
#include "host.h"
#include <poll.h>
#include <sys/epoll.h>

static int is_over;

static void *work(void *computes) {
  struct epoll_event event;
  int fd = epoll_create1(0);
  while (computes ? cpu_microseconds() < 80000 : !__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
    burn(computes ? 500 : 0);
    CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
    CHECK(ppoll(NULL, 0, &(struct timespec){0, 1000}, NULL) == 0);
    CHECK(epoll_wait(fd, &event, 1, !computes) == 0);
  }
  return NULL;
}

static void *run_workers(void *unused) {
  pthread_t first = start(work, &is_over), second = start(work, &is_over);
  join(first);
  join(second);
  __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  pthread_t workers = start(run_workers, NULL);
  work(NULL);
  join(workers);
  mark(10);
  return report(10);
}
