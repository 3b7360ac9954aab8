/* Lets new fail: its handler must run, bad_alloc must come through, and nothrow must give null. */
#include "host.h"
#include <cstdint>
#include <new>

static int handled;
static void *volatile kept;

static void handle() {
  mark(50);
  if (++handled == 2)
    std::set_new_handler(nullptr);
}

int main() {
  volatile size_t huge = SIZE_MAX / 4 * 3;
  std::set_new_handler(handle);
  try {
    kept = operator new[](huge);
    CHECK(false);
  } catch (const std::bad_alloc &) {
    CHECK(handled == 2);
  }
  CHECK(operator new(huge, std::nothrow) == nullptr);
  kept = operator new(10, std::align_val_t(4096));
  CHECK(reinterpret_cast<uintptr_t>(kept) % 4096 == 0);
  operator delete(kept, std::align_val_t(4096));
  mark(100);
  return report(200);
}
