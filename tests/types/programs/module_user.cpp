/* Imports module.cppm, and has events of its own. */
#include <ctftrace.h>
import shop;

int main() {
  TRACE_INSTANT(user, here, (string, where, "main"));
  plain();
#ifndef ONLY_PLAIN
  inlined();
  till<int>::count(3);
#endif
}
