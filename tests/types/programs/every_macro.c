/* Uses every macro and every kind, in the common subset of C11 and C++17. */
#include <errno.h>
#include <string.h>

#include <ctftrace.h>

enum { MAC_SIZE = 6, LISTENING = 1 };
#define SHARED_FIELDS (u32, first), (string, second)

struct native {
  uint8_t small;
  uint64_t large;
  unsigned short low : 12, high : 5;
  char name[5];
  TRACE_HEADER_END;
};

TRACE_ENUM(state, u8, (closed), (listen, LISTENING), ("syn sent"), (reserved, 12, 255));
TRACE_ENUM(error, i32, (EAGAIN, EAGAIN), (linux, -5, -1));
TRACE_STRUCT(endpoint, (be32, addr), (be16, port));
TRACE_STRUCT(user, (string, name), (structure(endpoint), home), (sequence(u16), groups),
             (array(ubits(3), 3), modes));
TRACE_C_STRUCT(native, struct native, (u8, small), (u64, large), (bitfield(u16, 12), low),
               (bitfield(u16, 5), high), (chars(5), name));

TRACE_EVENT(app, idle);
TRACE_EVENT(app, unused, (u8, x));
TRACE_EVENT(app, shared, SHARED_FIELDS);
TRACE_EVENT(linux, errno, (i32, errno), (bool, bool), (u8, linux), (u8, struct));
TRACE_EVENT(app, basic, (u8, a), (u16, b), (u32, c), (u64, d), (i8, e), (i16, f), (i32, g),
            (i64, h), (f32, i), (f64, j), (ptr, k), (string, l), (bytes, m));
TRACE_EVENT(app, texts, (ascii, a), (bounded_string(3), b), (chars(4), c), (sized_string, d),
            (sequence(string), e));
TRACE_EVENT(net, segment, (ubits(4), version), (ibits(5), drift), (enumeration(state), state),
            (enumeration(error), error), (structure(endpoint), peer),
            (array(hex(u8), MAC_SIZE), mac), (sequence(u32), sacks), (optional(u64), rtt));
TRACE_EVENT(app, nested, (structure(user), user), (structure(native), native), (long_double, wide),
            (aligned(big_endian(f64), 8), real), (octal(u16), mode));

static inline void in_static_inline(int depth) {
  TRACE_COUNTER(queue, depth, depth);
}

int main(void) {
  static const uint8_t mac[MAC_SIZE] = {1, 2, 3, 4, 5, 6};
  static const uint32_t sacks[] = {10, 20};
  static const uint16_t groups[] = {4, 27};
  static const char *const words[] = {"one", "two"};
  const struct trace_user user = {"ann", {0, 0}, groups, 2, {1, 2, 7}};
  const struct native native = {1, 2, 3, 4, "five", 0};
  const uint64_t rtt = 30;

  TRACE_SCOPE(app, main);
  TRACE_SCOPE(db, step, (string, sql, "select"));
  TRACE(app, idle);
  TRACE(app, shared, 1, "2");
  TRACE(linux, errno, EAGAIN, 1, 2, 3);
  TRACE(app, basic, 1, 2, 3, 4, -5, -6, -7, -8, 0.5F, 0.25, NULL, "text", mac, 2);
  TRACE(app, texts, "a", "bounded", "c", "sized", 4, words, 2);
  if (TRACE_ENABLED(net, segment))
    TRACE(net, segment, 4, -3, LISTENING, EAGAIN, &user.home, mac, sacks, 2, &rtt);
  else
    TRACE(app, idle);
  TRACE(app, nested, &user, &native, 1.5L, 2.5, 0644);
  TRACE_INSTANT(app, mark);
  TRACE_INSTANT(cache, miss, (u64, key, strlen("key")), (bytes, data, mac, 1), (i32, errno, 0));
  TRACE_BEGIN(ui, frame, (u8, number, 1));
  TRACE_END(ui, frame);
  in_static_inline(-3);
  TRACE_COUNTER(queue, load, 0.5);
  TRACE_COUNTER(queue, bytes, UINT64_MAX);
  TRACE_PRINTF("plain");
  TRACE_PRINTF("retry %d of %s", 2, "three");
  return 0;
}
