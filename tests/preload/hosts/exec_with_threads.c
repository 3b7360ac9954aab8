/* Execs fail, and then one works, while another thread allocates. */
#include "host.h"

static int made, stop;

static void *work(void *unused) {
  while (!__atomic_load_n(&stop, __ATOMIC_ACQUIRE)) {
    mark(1);
    made++;
    usleep(20);
  }
  return unused;
}

static void *idle(void *unused) {
  for (;;)
    churn(), usleep(20);
  return unused;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return report(atoi(argv[1]));
  int fd = open("junk", O_WRONLY | O_CREAT, 0755);
  CHECK(write(fd, "junk\n", 5) == 5 && close(fd) == 0);
  pthread_t worker = start(work, NULL);
  start(idle, NULL);
  for (int i = 0; i < 10; i++) {
    usleep(2000);
    CHECK(execl("./junk", "junk", NULL) == -1 && errno == ENOEXEC);
  }
  __atomic_store_n(&stop, 1, __ATOMIC_RELEASE);
  join(worker);
  char count[16];
  snprintf(count, sizeof count, "%d", made);
  execl(argv[0], argv[0], count, NULL);
  return 1;
}
