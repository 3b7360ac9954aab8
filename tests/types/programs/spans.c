/* Each way to begin and end a run, as C and as C++. The argument picks one. */
#include <ctftrace.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void with_end_fields(int closes, const char *text) {
  TRACE_SCOPE_OPEN(db, load, (string, key, text));
  usleep(2000);
  if (closes)
    TRACE_SCOPE_CLOSE(db, load, (i32, status, 5), (string, text, text));
}

static void *end_request(void *unused) {
  TRACE_ASYNC_END(http, request, 7, (i32, status, 200));
  return unused;
}

static void every_kind(void) {
  char long_text[300] = "";
  memset(long_text, 'x', sizeof long_text - 1);
  TRACE_FUNCTION();
  with_end_fields(1, "a");
  with_end_fields(0, "b");
  with_end_fields(1, long_text);
  TRACE_BEGIN(db, step);
  usleep(2000);
  TRACE_END(db, step, (aligned(u64, 8), rows, 3), (sequence(u8), bytes, (const uint8_t *)"", 0));
  TRACE_SCOPE_NAMED(job, "GET /users");
  TRACE_FLOW(7);
  TRACE_ASYNC_BEGIN(http, request, 7, (string, url, "/"));
  pthread_t thread;
  pthread_create(&thread, NULL, end_request, NULL);
  pthread_join(thread, NULL);
}

static void nest(int depth) {
  TRACE_BEGIN(deep, call);
  if (depth)
    nest(depth - 1);
  TRACE_END(deep, call);
}

static void too_deep(int depth) {
  for (int i = 0; i < depth; i++)
    TRACE_BEGIN(deep, call);
  for (int i = 0; i < depth; i++)
    TRACE_END(deep, call);
}

/* The end that is written is that of the run whose begin was not. */
static void toggle(void) {
  for (int i = 0; i < 2; i++) {
    TRACE_BEGIN(db, step);
    ctftrace_enable(i ? "db:*" : "-db:*");
  }
  TRACE_END(db, step);
}

static void switch_off_inside(void) {
  TRACE_SCOPE(db, step);
  ctftrace_enable("-db:*");
}

#ifdef __cplusplus
static void spans(void) {
  ctftrace::span kept;
  {
    auto first = TRACE_ASYNC_SPAN(job, run, 1, (u8, number, 1));
    kept = static_cast<ctftrace::span &&>(first);
  }
  kept = TRACE_ASYNC_SPAN(job, run, 2, (u8, number, 2));
  ctftrace::span last(static_cast<ctftrace::span &&>(kept));
  TRACE_ASYNC_SPAN_END(last, job, run, (i32, status, 9));
  last.end();
  ctftrace::span left = TRACE_ASYNC_SPAN(job, run, 3, (u8, number, 3));
}
#endif

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  if (!strcmp(way, "every"))
    every_kind();
  if (!strcmp(way, "deep"))
    nest(1000);
  if (!strcmp(way, "too_deep"))
    too_deep(17001);
  if (!strcmp(way, "toggle"))
    toggle();
  if (!strcmp(way, "off"))
    switch_off_inside();
#ifdef __cplusplus
  if (!strcmp(way, "spans"))
    spans();
#endif
  return 0;
}
