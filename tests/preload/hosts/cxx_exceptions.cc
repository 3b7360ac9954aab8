/* Throws C++ exceptions through qsort and pthread_once callbacks.
 * Destructors on the way must run, and they allocate. */
#include "host.h"
#include <stdexcept>

static int destroyed;

struct Guard {
  ~Guard() {
    mark(1);
    destroyed++;
  }
};

static void fail() {
  Guard guard;
  throw std::runtime_error("failed");
}

static int compare(const void *, const void *) {
  fail();
  return 0;
}

static void (*volatile sort)(void *, size_t, size_t, int (*)(const void *, const void *)) = qsort;

int main() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  int caught = 0, values[] = {2, 1};
  for (int i = 0; i < 100; i++) {
    try {
      /* In an older glibc, the next pthread_once after an exception never returns. */
      if (i % 2 || (i && !__GLIBC_PREREQ(2, 34)))
        sort(values, 2, sizeof(int), compare);
      else
        pthread_once(&once, fail);
    } catch (const std::runtime_error &) {
      caught++;
    }
  }
  CHECK(caught == 100 && destroyed == 100);
  return report(100);
}
