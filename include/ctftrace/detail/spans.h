/* What the macros for scopes, async runs and flows expand to. Each takes the fields of its begin or
 * its end as a list that ends in `()`. */
#ifndef CTFTRACE_SPANS_H
#define CTFTRACE_SPANS_H

#include "expand.h"

/* An open scope. `end` is NULL where its end is not to be written. */
struct ctftrace_scope {
  ctftrace_site *end;
  struct ctftrace_run run;
};

/* clang-format off */
/* The library or ctftrace_publish_() puts in its value. */
#define CTFTRACE_DURATION_ \
  (_FINE, ctft_duration, CTFTRACE_VALUE, ctftrace_put_number_, uint64_t, (64), 0, NULL, \
   UINT64_C(0))

/* Declares an event, and writes it with its part in the run `held`. `first` runs only if it is on. */
#define CTFTRACE_RUN_HERE_(as, title, part, held, first, ...) { \
    CTFTRACE_SITE_HERE_(ctftrace_local, as, title, __VA_ARGS__); \
    if (CTFTRACE_ON_(ctftrace_local)) { first; CTFTRACE_WRITE_RUN_HERE_(part, held, __VA_ARGS__) } \
  }
#define CTFTRACE_PLAIN_END_(as, title) \
  CTFTRACE_ONE_FIELD_SITE_(ctftrace_end, as, title "_end", "duration", 64)
#define CTFTRACE_END_HERE_(e, title, held, ...) \
  CTFTRACE_RUN_HERE_(CTFTRACE_AS_LISTED_(e, _END, e##__VA_ARGS__), title "_end", \
      CTFTRACE_ENDS_RUN_, held, , \
      CTFTRACE_DURATION_, CTFTRACE_ROWS_(e, CTFTRACE_GIVEN, e##__VA_ARGS__))

/* Declares `ctftrace_opened`, and begins it. A run whose begin is off, or is lost, is still timed. */
#define CTFTRACE_OPEN_SCOPE_(e, begin, end, title, ...) \
  struct ctftrace_scope ctftrace_opened = {NULL, {0, 0}}; \
  CTFTRACE_PLAIN_END_(end, title) \
  CTFTRACE_RUN_HERE_(begin, title "_begin", CTFTRACE_BEGINS_RUN_, ctftrace_opened.run, , \
      CTFTRACE_ROWS_(e, CTFTRACE_GIVEN, e##__VA_ARGS__)) \
  CTFTRACE_KEEP_(ctftrace_keep_open_(&ctftrace_opened, ctftrace_end);)
#define CTFTRACE_OPEN_LISTED_(e, title, ...) \
  CTFTRACE_OPEN_SCOPE_(e, CTFTRACE_AS_LISTED_(e, _BEGIN, e##__VA_ARGS__), \
      CTFTRACE_AS_LISTED_(e, _END, e##__VA_ARGS__), title, e##__VA_ARGS__)

CTFTRACE_INLINE_ void ctftrace_keep_open_(struct ctftrace_scope *scope, ctftrace_site *end) {
  if (ctftrace_on_(end)) {
    scope->end = end;
    if (CTFTRACE_UNLIKELY_(!scope->run.ticks))
      scope->run.ticks = ctftrace_library_of_(end)->now();
  }
}

/* gcc lets C jump past a variable with a cleanup, which then gets whatever was on the stack. It
 * refuses a jump past one whose type has a variable length, and shows its name. */
#if defined(__cplusplus) || defined(__clang__)
#define CTFTRACE_NO_JUMP_PAST_
#else
#define CTFTRACE_NO_JUMP_PAST_ , \
  (*CTFTRACE_JOIN_(no_goto_or_case_may_jump_past_TRACE_SCOPE_, __COUNTER__))[(int){1}] \
      __attribute__((unused))
#endif

#define CTFTRACE_SCOPE_VARIABLE_(name, ...) \
  struct ctftrace_scope name \
      __attribute__((unused CTFTRACE_KEEP_(, cleanup(ctftrace_leave_scope_)))) = \
      __extension__({ __VA_ARGS__ ctftrace_opened; }) CTFTRACE_NO_JUMP_PAST_
#define CTFTRACE_NAMELESS_ CTFTRACE_JOIN_(ctftrace_scope_, __COUNTER__)

#define CTFTRACE_SCOPE_(e, title, name, ...) \
  CTFTRACE_SCOPE_OPEN_(e, title, CTFTRACE_NAMELESS_, e##__VA_ARGS__)
#define CTFTRACE_SCOPE_OPEN_(e, title, variable, ...) \
  CTFTRACE_SCOPE_VARIABLE_(variable, CTFTRACE_OPEN_LISTED_(e, title, e##__VA_ARGS__))
#define CTFTRACE_SCOPE_CLOSE_(e, title, variable, ...) \
  do { \
    if (variable.end) \
      CTFTRACE_END_HERE_(e, title, variable.run, e##__VA_ARGS__) \
    variable.end = NULL; \
  } while (0)

#define CTFTRACE_SCOPE_NAMED_(title, ...) \
  CTFTRACE_SCOPE_VARIABLE_(CTFTRACE_NAMELESS_, \
      CTFTRACE_NEEDS_("a named scope needs a text after its provider", __VA_ARGS__); \
      CTFTRACE_OPEN_SCOPE_(, CTFTRACE_AS_(NAMED_BEGIN, 0), CTFTRACE_AS_(END, 0), title, \
                           (string, name, __VA_ARGS__), ()))

#ifdef __cplusplus
#define CTFTRACE_NAME_FUNCTION_ constexpr const char *ctftrace_pretty CTFTRACE_UNUSED_ = \
  __extension__ __PRETTY_FUNCTION__;
#define CTFTRACE_PRETTY_ ctftrace_pretty
#else
#define CTFTRACE_NAME_FUNCTION_
#define CTFTRACE_PRETTY_ __func__
#endif
#define CTFTRACE_FUNCTION_() \
  CTFTRACE_SCOPE_VARIABLE_(CTFTRACE_NAMELESS_, CTFTRACE_NAME_FUNCTION_ CTFTRACE_OPEN_SCOPE_(, \
      CTFTRACE_AS_FUNCTION_(BEGIN, 0, CTFTRACE_PRETTY_), \
      CTFTRACE_AS_FUNCTION_(END, 0, CTFTRACE_PRETTY_), "function:", ()))

/* It does not ask whether the end is still on: if not, the slot is not fast, and the library asks. */
static CTFTRACE_RUN_SERIALIZER_(ctftrace_end_scope_, CTFTRACE_ENDS_RUN_, CTFTRACE_DURATION_, ())

CTFTRACE_INLINE_ void ctftrace_leave_scope_(struct ctftrace_scope *scope) {
  if (CTFTRACE_UNLIKELY_(scope->end)) {
    ctftrace_end_scope_(UINT64_C(0), scope->run, scope->end);
    CTFTRACE_NO_TAIL_CALL_;
  }
}

/* TRACE_BEGIN and TRACE_END know each other by the name of their plain end. */
#define CTFTRACE_BEGIN_(e, title, name, ...) \
  do { \
    CTFTRACE_OPEN_LISTED_(e, title, e##__VA_ARGS__) \
    if (CTFTRACE_UNLIKELY_(ctftrace_opened.end)) \
      ctftrace_library_of_(ctftrace_opened.end)->remember(ctftrace_opened.end, ctftrace_opened.run); \
  } while (0)
#define CTFTRACE_END_(e, title, name, ...) \
  do { \
    CTFTRACE_PLAIN_END_(CTFTRACE_AS_LISTED_(e, _END, e##__VA_ARGS__), title) \
    if (CTFTRACE_ON_(ctftrace_end)) { \
      struct ctftrace_run ctftrace_held CTFTRACE_UNUSED_ = {0, 0}; \
      CTFTRACE_KEEP_(ctftrace_held = ctftrace_library_of_(ctftrace_end)->recall(ctftrace_end);) \
      CTFTRACE_END_HERE_(e, title, ctftrace_held, e##__VA_ARGS__) \
    } \
  } while (0)

#ifdef __cplusplus
#define CTFTRACE_TAKE_ID_(held, ...) held.id = ::ctftrace_detail::id_of(__VA_ARGS__);
#else
#define CTFTRACE_TAKE_ID_(held, ...) CTFTRACE_STRICT_(held.id = (__VA_ARGS__);)
#endif
#define CTFTRACE_ASYNC_(e, kind, title, name, id, ...) \
  do { \
    CTFTRACE_NEEDS_("an async run needs an id after its name", __VA_ARGS__); \
    struct ctftrace_run ctftrace_held CTFTRACE_UNUSED_ = {0, 0}; \
    CTFTRACE_RUN_HERE_(CTFTRACE_AS_LISTED_(e, kind, e##__VA_ARGS__), title, \
        CTFTRACE_NAMES_RUN_, ctftrace_held, \
        CTFTRACE_TAKE_ID_(ctftrace_held, id), CTFTRACE_ROWS_(e, CTFTRACE_GIVEN, e##__VA_ARGS__)) \
  } while (0)

#define CTFTRACE_FLOW_(...) \
  do { \
    CTFTRACE_NEEDS_("a flow needs an id", __VA_ARGS__); \
    CTFTRACE_HERE_(, _FLOW, "ctftrace:_flow", ~, (u64, id, __VA_ARGS__), ()) \
  } while (0)
/* clang-format on */

#ifdef __cplusplus
extern "C++" {
namespace ctftrace {

/* An async run that ends with its owner. TRACE_ASYNC_SPAN makes one. */
class span {
public:
  /* Nothing here points into the module that began the run, which may be unloaded before it ends.
   */
  struct open_run {
    const ctftrace_library *library; /* nullptr where nothing is to be written. */
    const void *end;                 /* A slot. */
    uint64_t id;
  };

  [[nodiscard]] static span kept_in_a_variable(open_run run) noexcept {
    span made;
    made.run_ = run;
    return made;
  }

  span() noexcept : run_{nullptr, nullptr, 0} {}
  span(span &&other) noexcept : run_(other.release()) {}
  span(const span &) = delete;
  span &operator=(const span &) = delete;
  span &operator=(span &&other) noexcept {
    const open_run taken = other.release();
    end();
    run_ = taken;
    return *this;
  }
  ~span() {
    end();
  }

  /* Ends the run now, if it has not ended. */
  void end() noexcept {
    const open_run run = release();
    if (run.library)
      write_end(run);
  }

  /* Leaves the end to someone else, such as another process. */
  open_run release() noexcept {
    const open_run run = run_;
    run_.library = nullptr;
    return run;
  }

private:
  __attribute__((noinline, no_instrument_function)) static void
  write_end(const open_run &run) noexcept {
    ctftrace_site site = {run.end, run.library, 0};
    ctftrace_run held = {run.id, 0};
    uint64_t scratch[CTFTRACE_SCRATCH / 8];
    run.library->commit(&site, reinterpret_cast<unsigned char *>(scratch), 0, 0,
                        __builtin_return_address(0), &held);
  }

  open_run run_;
};

} // namespace ctftrace

/* The site is registered even where its event is off, as that may change before the run ends. */
CTFTRACE_INLINE_ ctftrace::span::open_run ctftrace_span_to_(ctftrace_site *end, uint64_t id) {
  (void)ctftrace_on_(end);
  const ctftrace_slot *slot = ctftrace_slot_(end);
  return {__atomic_load_n(&slot->state, __ATOMIC_RELAXED) == CTFTRACE_STATE_NEW ? nullptr
                                                                                : end->library,
          slot, id};
}
}

/* clang-format off */
#define CTFTRACE_ASYNC_SPAN_(e, title, name, given, ...) \
  ::ctftrace::span::kept_in_a_variable(__extension__({ \
    CTFTRACE_NEEDS_("an async run needs an id after its name", __VA_ARGS__); \
    struct ctftrace_run ctftrace_begun CTFTRACE_UNUSED_ = {0, 0}; \
    ::ctftrace::span::open_run ctftrace_ending = {nullptr, nullptr, 0}; \
    CTFTRACE_SITE_HERE_(ctftrace_end, CTFTRACE_AS_LISTED_(e, _ASYNC_END, e##__VA_ARGS__), \
        title "_end", ()); \
    CTFTRACE_RUN_HERE_(CTFTRACE_AS_LISTED_(e, _ASYNC_BEGIN, e##__VA_ARGS__), title "_begin", \
        CTFTRACE_NAMES_RUN_, ctftrace_begun, CTFTRACE_TAKE_ID_(ctftrace_begun, given) \
        CTFTRACE_KEEP_(ctftrace_ending = ctftrace_span_to_(ctftrace_end, ctftrace_begun.id)), \
        CTFTRACE_ROWS_(e, CTFTRACE_GIVEN, e##__VA_ARGS__)) \
    ctftrace_ending; \
  }))
#define CTFTRACE_ASYNC_SPAN_END_(e, owner, title, name, ...) \
  do { \
    const ::ctftrace::span::open_run ctftrace_ended = (owner).release(); \
    if (ctftrace_ended.library) \
      CTFTRACE_ASYNC_(e, _ASYNC_END, title "_end", ~, ctftrace_ended.id, e##__VA_ARGS__); \
  } while (0)
/* clang-format on */
#endif

#endif
