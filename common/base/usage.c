/* What a process or a thread has used; see usage.h. */
#include "common/base/usage.h"

#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/sys.h"

uint64_t own_cpu_ns(void) {
  struct {
    long seconds, ns;
  } time = {0};
  sys_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return (uint64_t)time.seconds * SECOND + time.ns;
}

static const char *skip_blanks(const char *at) {
  while (*at == ' ' || *at == '\t')
    at++;
  return at;
}

uint64_t number_after_words(const char *text, unsigned words) {
  uint64_t number = 0;
  for (text = skip_blanks(text); words--; text = skip_blanks(text))
    while (*text > ' ')
      text++;
  for (; *text >= '0' && *text <= '9'; text++)
    number = 10 * number + (*text - '0');
  return *text ? number : 0; /* The text may be cut off there. */
}

static uint64_t size_at(const char *status, const char *line) {
  const char *at = memmem(status, strlen(status), line, strlen(line));
  return at ? 1024 * number_after_words(at + 1, 1) : 0;
}

struct resident resident_read(int dir, const char *path) {
  char status[1536];
  long size = sys_read_file(dir, path, status, sizeof status - 1);
  status[size > 0 ? size : 0] = 0;
  return (struct resident){size_at(status, "\nVmRSS:"), size_at(status, "\nVmHWM:")};
}
