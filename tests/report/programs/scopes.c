/* Nested scopes, a counter, an instant and a recursive function, each a known number of times. */
#include <ctftrace.h>

static int descend(int depth) {
  return depth ? descend(depth - 1) + 1 : 0;
}

int main(void) {
  for (int i = 0; i < 10; i++) {
    TRACE_SCOPE(db, query, (string, sql, "select \"<b>\""));
    for (int j = 0; j < 3; j++) {
      TRACE_SCOPE(db, step);
      descend(4);
    }
    TRACE_COUNTER(queue, depth, i - 2);
  }
  TRACE_INSTANT(db, done, (u32, rows, 30));
  return 0;
}
