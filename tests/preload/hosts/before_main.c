/* Allocates and writes before any constructor has run. It is bound eagerly, without a PLT, at a
 * fixed address. */
#include "host.h"

static void early(void) {
  mark(100);
  CHECK(write(1, "", 0) == 0);
}

__attribute__((section(".preinit_array"), used)) static void (*const run_early)(void) = early;

int main(void) {
  mark(100);
  return report(200);
}
