/* Small cases, one to a function. The first argument picks one. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ctftrace.h>

#define EIGHT(x)                                                                             \
  (u64, x##0), (u64, x##1), (u64, x##2), (u64, x##3), (u64, x##4), (u64, x##5), (u64, x##6), \
      (u64, x##7)
#define EIGHT_FROM(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7

TRACE_EVENT(t, text, (string, text), (u32, after));
TRACE_EVENT(t, wide, EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d));

static void wide(void) {
  TRACE(t, wide, EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24));
}

TRACE_ENUM(odd, i8, ("say \"hi\""), ("back\\slash"), ("} ; /* é"),
           ("a, b"
            " (c)"),
           (EINTR, EINTR), ("tab\tline\n"));
TRACE_EVENT(struct, enum, (u8, event), (u8, typealias), (u8, Bool), (u8, a), (u8, _a), (u8, __b),
            (u8, _b), (u8, b), (u8, größe), (bytes, data), (u8, data_length), (ubits(3), padding));

static void odd_names(void) {
  TRACE(struct, enum, 1, 2, 3, 4, 5, 6, 7, 8, 9, "\1", 1, 10, 7);
  for (int i = 0; i < 6; i++)
    TRACE_INSTANT(t, label, (enumeration(odd), label, i));
}

static void lazy(void) {
  int evaluated = 0;
  errno = EXDEV;
  TRACE(t, text, "", ++evaluated);
  TRACE_INSTANT(t, instant, (u32, n, ++evaluated));
  TRACE_COUNTER(t, counter, ++evaluated);
  TRACE_PRINTF("%d", ++evaluated);
  TRACE_BEGIN(t, span, (u32, n, ++evaluated));
  TRACE_SCOPE(t, scope, (u32, n, ++evaluated));
  if (errno == EXDEV)
    printf("%d %d\n", evaluated, TRACE_ENABLED(t, text));
}

static void spans(void) {
  TRACE_SCOPE(t, scope, (u8, n, 1));
  TRACE_BEGIN(t, span);
  usleep(20000);
  TRACE_END(t, span);
}

/* Each macro that leaves a return address, last in its function, where a tail call would lose it.
 */
static __attribute__((noinline)) void calls_declared(void) {
  TRACE(t, text, "x", 0);
}
static __attribute__((noinline)) void calls_printf(void) {
  TRACE_PRINTF("x");
}
static __attribute__((noinline)) void calls_instant(void) {
  TRACE_INSTANT(t, instant, (u32, n, 0));
}

static void callers(void) {
  void (*const functions[])(void) = {calls_declared, calls_printf, calls_instant};
  for (int i = 0; i < 3; i++) {
    functions[i]();
    printf("%p\n", (void *)functions[i]);
  }
}

/* Every length up to 70, ending on the last byte that can be read, and in a block of its own. */
static void lengths(void) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *end = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(end += page, page, PROT_NONE);
  for (int length = 0; length <= 70; length++) {
    char *text = end - length - 1;
    for (int i = 0; i < length; i++)
      text[i] = (char)('0' + i % 10);
    char *block = strdup(text);
    TRACE(t, text, text, length);
    TRACE(t, text, block, length);
    TRACE_INSTANT(t, bounded, (bounded_string(70), text, text), (u32, after, length));
    free(block);
  }
}

TRACE_STRUCT(pair, (string, first), (aligned(u64, 8), between), (sequence(string), rest));
TRACE_EVENT(t, nested, (structure(pair), pair), (aligned(u32, 4), after));

static char changing[100];
static int is_changing, stop_changing;

static void *change(void *unused) {
  for (unsigned i = 0; !__atomic_load_n(&stop_changing, __ATOMIC_RELAXED); i += 7) {
    __atomic_store_n(&is_changing, 1, __ATOMIC_RELAXED);
    volatile char *byte = changing + i % (sizeof changing - 1);
    *byte = 0;
    for (volatile unsigned pause = 0; pause < i % 50; pause++)
      continue;
    *byte = 'x';
  }
  return unused;
}

static void racing(void) {
  const char *rest[] = {changing + 60, changing};
  const struct trace_pair pair = {changing, 1, rest, 2};
  pthread_t thread;
  memset(changing, 'x', sizeof changing - 1);
  pthread_create(&thread, NULL, change, NULL);
  while (!__atomic_load_n(&is_changing, __ATOMIC_RELAXED))
    sched_yield();
  for (unsigned i = 0; i < 10000; i += 2) {
    TRACE(t, text, changing + i % 90, i);
    TRACE(t, nested, &pair, i + 1);
  }
  __atomic_store_n(&stop_changing, 1, __ATOMIC_RELAXED);
  pthread_join(thread, NULL);
}

/* The same without chance: measuring a later string faults, and the handler moves the end of the
 * one that was measured before it. */
static char *trap;
static size_t new_length;

static void set_length(size_t length) {
  memset(changing, 'x', sizeof changing);
  changing[length] = 0;
}

static void on_trap(int signal) {
  (void)signal;
  set_length(new_length);
  mprotect(trap, 1, PROT_READ);
}

static void arm(size_t from, size_t to) {
  set_length(from);
  new_length = to;
  mprotect(trap, 1, PROT_NONE);
}

static void changed(void) {
  trap = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_trap}, NULL);
  const char *rest[] = {changing, trap};
  const struct trace_pair pair = {changing, 1, rest, 2};
  for (size_t from = 1, n = 0; from < 70; from += 3)
    for (size_t to = 0; to < 90; to += 11) {
      arm(from, to);
      TRACE_INSTANT(t, two, (string, text, changing), (string, trap, trap), (u32, after, n++));
      arm(from, to);
      TRACE(t, nested, &pair, n++);
    }
}

static void large(void) {
  enum { MIB = 1 << 20 };
  char *text = calloc(8, MIB);
  memset(text, 'x', MIB);
  TRACE(t, text, text, 1);
  TRACE_PRINTF("%.*s", 5000, text);
  TRACE_INSTANT(t, lost, (bytes, data, text, (size_t)8 * MIB));
  TRACE_INSTANT(t, lost, (bytes, data, text, (size_t)-1));
  TRACE_INSTANT(t, lost, (sized_string, data, text, (size_t)-1));
  TRACE_INSTANT(t, lost, (sequence(big_endian(u64)), data, (void *)text, (size_t)1 << 61));
  TRACE(t, text, "end", 2);
  free(text);
}

struct native {
  uint8_t a;
  int b : 20, c : 20;
  char d[3];
  double e;
  uint16_t f[2];
  TRACE_HEADER_END;
};
TRACE_C_STRUCT(native, struct native, (u8, a), (bitfield(i32, 20), b), (bitfield(i32, 20), c),
               (chars(3), d), (f64, e), (array(u16, 2), f));

static void native(void) {
  static const struct native value = {0xa1, -2, 0x12345, "abc", 0.1, {0xf1f2, 0xf3f4}, 0};
  TRACE_INSTANT(t, native, (structure(native), value, &value));
  for (size_t i = 0; i < TRACE_HEADER_SIZEOF(value); i++)
    printf("%02x", ((const unsigned char *)&value)[i]);
}

static void missing(void) {
  TRACE_INSTANT(t, missing, (u8, there, 1), (structure(native), record, NULL),
                (array(u16, 2), array, NULL), (bytes, none, NULL, 0), (bytes, gone, NULL, 5),
                (optional(ibits(3)), bits, NULL), (string, text, NULL), (u8, last, 2));
}

/* The second argument is how many classes to declare; each writes `(u32, n)` 100 times or once. */
static int class_count;

static void classes(void) {
  for (int i = 0; i < class_count; i++) {
    char name[32];
    struct ctftrace_event *event;
    snprintf(name, sizeof name, "many:e%d", i);
    if (ctftrace_declare(&event, name, "(u32, n)"))
      exit(1);
    for (int j = 0; j < (class_count > 1000 ? 1 : 100); j++)
      ctftrace_write(event, &(struct ctftrace_value){.u = i}, 1);
    ctftrace_undeclare(event);
  }
}

int main(int argc, char **argv) {
#define CASE(name) \
  { #name, name }
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {CASE(wide),    CASE(odd_names), CASE(lazy),    CASE(spans),
               CASE(callers), CASE(lengths),   CASE(racing),  CASE(changed),
               CASE(large),   CASE(native),    CASE(missing), CASE(classes)};
  class_count = argc > 2 ? atoi(argv[2]) : 0;
  for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
    if (!strcmp(argv[1], cases[i].name)) {
      cases[i].run();
      return 0;
    }
  return 2;
}
