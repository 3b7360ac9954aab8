/* Closes a pipe that it inherited. Nobody else has it open, so the reader sees the end at once. */
#include "host.h"

static const int writers[] = {0, 3, 200};
enum { PIPES = sizeof writers / sizeof *writers, FIRST_READER = 100 };

int main(int argc, char **argv) {
  for (int i = 0; argc == 1 && i < PIPES; i++) {
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[0], FIRST_READER + i) > 0 && !close(ends[0]));
    CHECK(ends[1] == writers[i] || (dup2(ends[1], writers[i]) >= 0 && !close(ends[1])));
  }
  if (argc == 1)
    start_again(argv[0]);
  for (int i = 0; i < PIPES; i++) {
    char byte;
    CHECK(read(FIRST_READER + i, &byte, 1) == -1 && errno == EAGAIN);
    CHECK(close(writers[i]) == 0 && read(FIRST_READER + i, &byte, 1) == 0);
    mark(10);
  }
  return report(10 * PIPES);
}
