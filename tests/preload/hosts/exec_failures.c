/* Makes exec fail in every way, with bad pointers too, and then goes on. */
#include "host.h"
#include <spawn.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  void *bad = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *holds_bad[] = {bad, NULL};
  int fd = open("garbage", O_WRONLY | O_CREAT, 0755);
  pid_t pid;
  CHECK(argc == 1 && write(fd, "\1\2\3\4", 4) == 4 && close(fd) == 0);
  mark(100);
  CHECK(execve(bad, argv, environ) == -1 && errno == EFAULT);
  CHECK(execve(argv[0], bad, environ) == -1 && errno == EFAULT);
  CHECK(execve(argv[0], argv, bad) == -1 && errno == EFAULT);
  CHECK(execve(argv[0], argv, holds_bad) == -1 && errno == EFAULT);
  CHECK(execv("garbage", argv) == -1 && errno == ENOEXEC);
  CHECK(execv("/", argv) == -1 && errno == EACCES);
  CHECK(execvp("no such program", argv) == -1 && errno == ENOENT);
  CHECK(posix_spawn(&pid, "/missing", NULL, NULL, argv, NULL) == ENOENT);
  mark(100);
  return report(200);
}
