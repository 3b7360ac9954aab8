/* Has so much thread-local data that a stack of 512 KiB would hold little else. */
#include "host.h"

static __thread volatile char scratch[505 * 1024];

int main(void) {
  scratch[0] = 1;
  mark(100);
  return report(100);
}
