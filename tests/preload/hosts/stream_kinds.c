/* Uses streams in memory, on callbacks, wide, mapped and unbuffered; and every kind of argument. */
#include "host.h"
#include <wchar.h>

static ssize_t take(void *total, const char *bytes, size_t size) {
  mark(100);
  *(size_t *)total += bytes ? size : 0;
  return size;
}

int main(void) {
  char *text = NULL, line[64];
  size_t size = 0, total = 0;
  errno = 0;
  FILE *stream = open_memstream(&text, &size);
  CHECK(fprintf(stream, "%d %.1f %.1Lf %s", 1, 2.0, 3.0L, "four") == 14 && fclose(stream) == 0);
  CHECK(errno == 0 && !strcmp(text, "1 2.0 3.0 four"));
  free(text);
  stream = fopencookie(&total, "w", (cookie_io_functions_t){.write = take});
  CHECK(fputs("abc", stream) >= 0 && fclose(stream) == 0 && total == 3);
  stream = fopen("wide", "w");
  CHECK(fwprintf(stream, L"%ls\n", L"wide") == 5 && fclose(stream) == 0 &&
        (stream = fopen("wide", "rm")));
  CHECK(fgets(line, sizeof line, stream) && !strcmp(line, "wide\n") && fclose(stream) == 0);
  stream = fopen("/dev/full", "w");
  CHECK(stream && setvbuf(stream, NULL, _IONBF, 0) == 0);
  errno = EDOM;
  CHECK(fprintf(stream, "%m") < 0 && errno == ENOSPC && fflush(NULL) == 0);
  return report(100);
}
