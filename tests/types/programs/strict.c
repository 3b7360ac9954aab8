/* Every macro and every shape of field, in C11 and C++17 that draws no warning by itself. */
#include <ctftrace.h>

struct native {
  uint32_t large;
  uint16_t low : 12, high : 4;
  char name[1];
  TRACE_HEADER_END;
};

TRACE_ENUM(state, u8, (closed), (listen, 1), ("syn sent"), (reserved, 12, 255));
TRACE_STRUCT(endpoint, (be32, addr), (be16, port));
TRACE_STRUCT(user, (string, name), (structure(endpoint), home), (sequence(u16), groups),
             (array(ubits(3), 3), modes), (bytes, key), (bool, active));
TRACE_C_STRUCT(native, struct native, (u32, large), (bitfield(u16, 12), low),
               (bitfield(u16, 4), high), (chars(1), name));

TRACE_EVENT(app, idle);
TRACE_EVENT(app, unused, (u8, x));
TRACE_EVENT(app, plain, (u32, a), (int, b), (size_t, c), (f32, d), (double, e), (ptr, f),
            (string, g), (bounded_string(3), h), (bool, i), (enumeration(state), j));
TRACE_EVENT(app, rich, (structure(user), a), (structure(native), b), (long_double, c),
            (aligned(big_endian(u64), 8), d), (ibits(5), e), (array(hex(u8), 2), f),
            (sequence(string), g), (sized_string, h), (optional(u64), i), (chars(4), j),
            (bytes, k));

size_t strict(uint32_t n, const char *text, const struct trace_user *user,
              const struct native *native, const uint64_t *id);
size_t strict(uint32_t n, const char *text, const struct trace_user *user,
              const struct native *native, const uint64_t *id) {
  TRACE_FUNCTION();
  TRACE_SCOPE(app, outer);
  TRACE_SCOPE_NAMED(job, text);
  TRACE_SCOPE_OPEN(app, open, (u32, n, n));
  const uint8_t two[2] = {1, 2};
  {
    /* clang-format off */
    TRACE_SCOPE(app, outer, (string, text, text)); TRACE_SCOPE(app, same_line); TRACE_FUNCTION();
    TRACE_SCOPE_OPEN(app, open);
    TRACE(app, idle); TRACE(app, idle); TRACE_INSTANT(app, mark); TRACE_INSTANT(app, mark);
    /* clang-format on */
    TRACE_SCOPE_CLOSE(app, open);
  }
  TRACE(app, plain, n, -1, sizeof n, 0.5F, 0.25, text, text, text, n > 1, 1);
  if (TRACE_ENABLED(app, rich))
    TRACE(app, rich, user, native, 1.5L, *id, -3, two, &text, 1, text, 1, id, text, two, 2);
  else
    TRACE_INSTANT(app, here, (u64, a, *id), (bytes, b, two, 1), (string, c, text), (f64, d, 0.5));
  TRACE_BEGIN(ui, frame, (u32, n, n));
  TRACE_END(ui, frame, (int, status, 0));
  TRACE_BEGIN(ui, bare);
  TRACE_END(ui, bare);
  TRACE_ASYNC_BEGIN(http, request, *id, (string, url, text));
  TRACE_ASYNC_END(http, request, n);
  TRACE_FLOW(*id);
  TRACE_COUNTER(queue, depth, -1);
  TRACE_COUNTER(queue, size, n);
  TRACE_COUNTER(queue, bytes, *id);
  TRACE_COUNTER(queue, load, 0.5);
  TRACE_PRINTF("plain");
  TRACE_PRINTF("%u of %s", n, text);
  TRACE_LOG(debug, net, "plain");
  TRACE_LOG(warning, net, "%u %d %zu %s %.*s %f %c", n, -1, sizeof n, text, 1, text, 0.5, 'x');
  TRACE_LOG(info, net, "%ls %Lf", L"wide", 1.5L);
  TRACE_INSTANT(app, severe, (level, error), (u32, n, n));
#ifdef __cplusplus
  ctftrace::span span = TRACE_ASYNC_SPAN(http, moved, *id, (u32, n, n));
  TRACE_ASYNC_SPAN_END(span, http, moved, (int, status, 200));
#endif
  TRACE_SCOPE_CLOSE(app, open, (int, status, 0));
  return TRACE_HEADER_SIZEOF(struct native);
}
