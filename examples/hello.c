/* The smallest traced program.  Try:  CTFTRACE_OUTPUT=trace ./hello && ctftrace print trace */
#include <ctftrace.h>

TRACE_EVENT(http, request, (u32, id), (string, path));

static void serve(unsigned id, const char *path) {
  TRACE(http, request, id, path);
  TRACE_SCOPE(db, query, (string, table, "users"));
  TRACE_COUNTER(queue, depth, 3 - id);
}

int main(void) {
  serve(1, "/");
  serve(2, "/api/users");
  TRACE_PRINTF("served %d requests", 2);
  return 0;
}
