/* A forked child has one thread, however much it does, and so has the program that it runs. */
#include "host.h"
#include <dirent.h>

static void mark_alone(void) {
  mark(20000);
  int threads = 0;
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks != NULL);
  for (struct dirent *entry; (entry = readdir(tasks));)
    threads += entry->d_name[0] != '.';
  CHECK(threads == 1 && closedir(tasks) == 0);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    mark_alone();
    return 0;
  }
  mark(10);
  pid_t pid = fork();
  if (pid == 0) {
    mark_alone();
    start_again(argv[0]);
  }
  reap(pid);
  return report(40010);
}
