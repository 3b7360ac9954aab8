/* Closes every descriptor, the standard ones too, and runs itself again. It must get 0, 1 and 2. */
#include "host.h"

int main(int argc, char **argv) {
  mark(100);
  if (argc > 1) {
    for (int fd = 0; fd < 4; fd++)
      CHECK(open("/dev/null", O_RDWR) == fd);
    return 0;
  }
  pid_t pid = fork();
  if (pid == 0) {
    closefrom(0);
    mark(100);
    execl(argv[0], argv[0], "child", (char *)NULL);
    _exit(1);
  }
  reap(pid);
  return report(300);
}
