/* Threads load, unload, allocate and fork in loops, and so are mostly inside libc's locks. */
#include "host.h"
#include <dlfcn.h>

static void *load(void *unused) {
  while (cpu_microseconds() < 100000) {
    void *library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(library && dlsym(library, "cos") && !dlclose(library));
    churn();
  }
  return unused;
}

int main(void) {
  pthread_t first = start(load, NULL), second = start(load, NULL);
  for (int i = 0; i < 30; i++) {
    pid_t pid = fork();
    if (pid == 0) {
      burn(2000);
      mark(1);
      _exit(0);
    }
    reap(pid);
  }
  join(first);
  join(second);
  return report(30);
}
