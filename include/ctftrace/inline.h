/* The contract between the code that the macros generate and the library. Programs use ctftrace.h,
 * and nothing here directly.
 *
 * This is compiled into programs. It grows only at the ends of its structures: the library owns
 * them all but the site, and its table starts with its size. A library that cannot serve the inline
 * code gives no slot the state CTFTRACE_STATE_FAST, and every event then arrives by a call. */
#ifndef CTFTRACE_INLINE_H
#define CTFTRACE_INLINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CTFTRACE_API __attribute__((visibility("default")))

/* The headers' functions are private to each file. But gcc lets an inline function of a C++ module
 * call nothing that is static, so there they are private to each program or shared library. */
#ifdef __cpp_modules
#define CTFTRACE_PRIVATE_ __attribute__((visibility("hidden")))
#else
#define CTFTRACE_PRIVATE_ static
#endif
#define CTFTRACE_INLINE_ \
  CTFTRACE_PRIVATE_ inline __attribute__((always_inline, no_instrument_function))
#define CTFTRACE_LIKELY_(test) __builtin_expect(!!(test), 1)
#define CTFTRACE_UNLIKELY_(test) __builtin_expect(!!(test), 0)

#define CTFTRACE_STATE_OFF 0
#define CTFTRACE_STATE_FAST 1  /* On, and the inline code may write it. */
#define CTFTRACE_STATE_CALL 2  /* On, and the library writes it. */
#define CTFTRACE_STATE_STALE 3 /* The rules have changed: ask resolve(). */
#define CTFTRACE_STATE_NEW 4

struct ctftrace_slot {
  uint8_t state;
  uint8_t plain; /* The library's own. */
  uint32_t id;
};

/* A site starts aimed at the event's declaration, whose first byte is CTFTRACE_STATE_NEW. resolve()
 * fills in the rest, and then aims it at a slot in the library's memory. So a module needs one
 * symbol of the library, and no relocation for TLS. */
typedef struct ctftrace_site {
  const void *slot;
  const struct ctftrace_library *library;
  intptr_t thread; /* From the thread pointer to its ctftrace_thread, for a fast slot. */
} ctftrace_site;
#define CTFTRACE_NEW_SITE_(declaration) \
  { declaration, NULL, 0 }

/* The commit word publishes an event with one store:
 * ticks since the writer's base (27 bits) | the library's (1) | events (16) | bytes (20). */
#define CTFTRACE_WORD_EVENTS_SHIFT 20
#define CTFTRACE_WORD_TICKS_SHIFT 37

#define CTFTRACE_SCALE_BITS 48 /* After the point, in `ns_per_tick`. */

/* A thread's open packet. */
struct ctftrace_thread {
  uintptr_t guard; /* 0, less the stack pointer of each write that has it or is trying for it. */
  /* The short header holds the ids below this. Never NULL. fork and the end of a recording make the
   * limit 0, and what follows then does not hold. */
  uint32_t *id_limit;
  uint64_t *commit;
  unsigned char *packet;
  size_t room;        /* Bytes so far plus payload may come to this; a header is allowed for. */
  size_t header_size; /* 4 or 6 */
  uint64_t id_span;   /* The short header is the id plus this times the clock. */
  uint64_t base;
  uint64_t window; /* The timestamp and `ns_per_tick` serve until `base + window`. */
  uint64_t origin; /* The clock when the recording began. */
  uint64_t ns_per_tick;
  uint64_t last_run;
};

/* What joins a begin to its end. The id stands before the payload of both. */
struct ctftrace_run {
  uint64_t id;    /* 0 where the begin is off. */
  uint64_t ticks; /* When it began; 0 where that is not known. */
};

/* A payload up to this size that the inline code cannot write is serialized on the stack. */
#define CTFTRACE_SCRATCH 128

/* A string that the library is to put in a payload, which holds an empty one in its place. */
struct ctftrace_text {
  const char *text;
  size_t length;  /* SIZE_MAX where a NUL ends it. */
  uint32_t limit; /* 0 for none. */
  uint16_t offset;
  uint8_t field, is_last;
};

struct ctftrace_event;
struct ctftrace_stats;
struct ctftrace_value;

/* In the table, `missing` has a bit for each absent field, and `caller` is the code
 * that the event belongs to, or NULL for that of the call. `run` is NULL but for spans. A begin's
 * is filled in; an end's gives the `duration` in the first 8 bytes of the payload. */
struct ctftrace_library {
  size_t size;
  /* Registers the site or applies new rules to it. Returns whether the event is on. */
  int (*resolve)(ctftrace_site *site);
  /* These write a payload that lies in at least CTFTRACE_SCRATCH bytes, which they may change. */
  void (*commit)(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                 const void *caller, struct ctftrace_run *run);
  void (*commit_texts)(ctftrace_site *site, unsigned char *payload, size_t size,
                       struct ctftrace_text *texts, const void *caller, struct ctftrace_run *run);
  /* Returns room for a payload, to be filled and published; NULL where it is off or lost. */
  unsigned char *(*reserve)(ctftrace_site *site, size_t size, uint32_t missing, const void *caller,
                            struct ctftrace_run *run);
  void (*publish)(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                  const void *caller, struct ctftrace_run *run);
  uint64_t (*now)(void);
  /* For runs with no variable to hold them: the thread remembers each under its scope's name. */
  void (*remember)(ctftrace_site *end, struct ctftrace_run run);
  struct ctftrace_run (*recall)(ctftrace_site *end);
  /* Formats a text, and writes it as the one field of the event. */
  void (*print)(ctftrace_site *site, const char *format, ...) __attribute__((format(printf, 2, 3)));

  /* control.h and dynamic.h, for -DCTFTRACE_OPTIONAL. */
  int (*start_with)(const char *directory, const char *const *settings);
  int (*stop)(void);
  int (*flush)(void);
  int (*enable)(const char *rules);
  int (*snapshot)(void);
  int (*stats_sized)(struct ctftrace_stats *stats, size_t size);
  int (*declare)(struct ctftrace_event **event, const char *name, const char *fields);
  void (*undeclare)(struct ctftrace_event *event);
  int (*event_enabled)(struct ctftrace_event *event);
  int (*write)(struct ctftrace_event *event, const struct ctftrace_value *values, size_t count);
};

/* The digit is the contract's version, for modules that were linked against no soname. */
#define CTFTRACE_ENTRY_NAME_ "ctftrace_library_2"

/* For the stand-ins of the public functions, where no library is linked. */
#if defined(CTFTRACE_DISABLE) || defined(CTFTRACE_OPTIONAL)
#define CTFTRACE_UNLINKED_
#define CTFTRACE_FORWARD_(call, absent)                         \
  const struct ctftrace_library *library = ctftrace_library_(); \
  return library ? library->call : absent
#endif

/* ctftrace_library_() gives the table, or NULL where the process has no runtime. */
#if defined(CTFTRACE_DISABLE)
CTFTRACE_INLINE_ const struct ctftrace_library *ctftrace_library_(void) {
  return NULL;
}
#elif !defined(CTFTRACE_OPTIONAL)
CTFTRACE_API const struct ctftrace_library *ctftrace_library_2(void);
#define ctftrace_library_ ctftrace_library_2
#else
CTFTRACE_INLINE_ const struct ctftrace_library *ctftrace_library_(void) {
  const struct ctftrace_library *(*entry)(void);
  /* Through the GOT, as the linker makes a constant 0 of any other weak reference that is not PIC.
   */
#if defined(__x86_64__) && defined(__LP64__) && !defined(__PIC__)
  __asm__(".weak " CTFTRACE_ENTRY_NAME_ "\n\t{movq " CTFTRACE_ENTRY_NAME_ "@GOTPCREL(%%rip), %0|"
          "mov %0, QWORD PTR " CTFTRACE_ENTRY_NAME_ "@GOTPCREL[rip]}"
          : "=r"(entry));
#elif defined(__i386__) && !defined(__PIC__)
  __asm__(".weak " CTFTRACE_ENTRY_NAME_ "\n\tmovl " CTFTRACE_ENTRY_NAME_ "@GOT, %0" : "=r"(entry));
#elif defined(__aarch64__) && !defined(__PIC__)
  __asm__(".weak " CTFTRACE_ENTRY_NAME_ "\n\tadrp %0, :got:" CTFTRACE_ENTRY_NAME_
          "\n\tldr %0, [%0, :got_lo12:" CTFTRACE_ENTRY_NAME_ "]"
          : "=r"(entry));
#else
  CTFTRACE_API const struct ctftrace_library *ctftrace_library_2(void) __attribute__((weak));
  entry = ctftrace_library_2;
#endif
  return entry ? entry() : NULL;
}
#endif

#if defined(__x86_64__) || defined(__i386__) || (defined(__aarch64__) && !defined(__AARCH64EB__))
#define CTFTRACE_WRITES_INLINE_ 1
#else
#define CTFTRACE_WRITES_INLINE_ 0
#endif

/* The cycle counter; 0 where there is none. */
CTFTRACE_INLINE_ uint64_t ctftrace_cycles_(void) {
#if defined(__x86_64__) || defined(__i386__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t cycles;
  /* Without the barrier the read may be taken early, and time may run backwards. */
  __asm__ __volatile__("isb; mrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
#else
  return 0;
#endif
}

#ifdef __cplusplus
}
#endif

#endif
