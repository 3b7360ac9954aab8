/* A program that walks its own stack with the very library that the tracer has loaded. */
#include <libunwind.h>

#include "mark.h"

int main(void) {
  MARK(1);
  unw_context_t context;
  unw_cursor_t cursor;
  CHECK(unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0);
  int frames = 1;
  while (unw_step(&cursor) > 0)
    frames++;
  printf("%d\n", frames);
  MARK(2);
  return 0;
}
