/* The program of the CMake example: three timed steps. */
#include <ctftrace.h>

int main(void) {
  for (unsigned number = 0; number < 3; number++) {
    TRACE_SCOPE(app, step, (u32, number, number));
  }
  return 0;
}
