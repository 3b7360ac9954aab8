/* libc_dl: dlopen, dlmopen and dlclose, and the objects that come and go.
 *
 * dlopen knows its caller by its return address, and searches that object's RUNPATH. Where this
 * can matter, the wrapper leaves by a tail call, and so has to record the call before it is made,
 * with no result. Nothing here calls the loader otherwise, so dlerror() stays as it would be. */
#include "libctftrace/lifecycle/loader_hooks.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_LOADER_EVENTS)

/* Neither a low optimization level nor instrumentation may turn the jump back into a call. */
#ifdef __clang__
#define LEAVES_BY_JUMP __attribute__((disable_sanitizer_instrumentation))
#define JUMP_TO __attribute__((musttail)) return
#else
#define LEAVES_BY_JUMP                                                                       \
  __attribute__((optimize("O2", "optimize-sibling-calls"), no_sanitize("address", "thread"), \
                 no_profile_instrument_function, no_instrument_function))
#define JUMP_TO return
#endif

/* The real call would crash on a bad name too. */
#define NAME path ? path : ""
#define OBJECT (void *)object->start, (void *)object->end, (void *)object->bias, build_id, path

FORWARDED(void *, dlopen, (const char *path, int flags));
FORWARDED(void *, dlmopen, (Lmid_t name_space, const char *path, int flags));

/* Some call has left by a jump, and may have loaded objects that have not shown themselves. */
static bool may_have_missed_loads;

static void record_change(const void *caller, const struct module_change *change) {
  const struct object *object = change->object;
  const char *path = change->path;
  char build_id[2 * BUILD_ID_MAX + 1] = "";
  for (size_t i = 0; i < 2 * object->build_id_size; i++)
    build_id[i] = "0123456789abcdef"[object->build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];
  if (change->loaded)
    RECORD_FOR(caller, load, OBJECT);
  else
    RECORD_FOR(caller, unload, OBJECT);
}

static void record_known_changes(const void *caller) {
  struct module_change change;
  while (ctftrace_hook_module_change(&change))
    record_change(caller, &change);
}

static void record_changes(const void *caller) {
  ctftrace_hook_modules_changed();
  record_known_changes(caller);
}

/* A hook for profilers, which the start-up code of nearly every object calls before its
 * constructors. So we also see what a jump loads, and what libc loads for itself. */
EXPORTED(void, __gmon_start__, (void)) {
  if (!thread_is_muted()) {
    ctftrace_hook_module_starts(CALLER);
    record_known_changes(CALLER);
  }
  void (*next)(void) = (void (*)(void))symbol_after_ours("__gmon_start__");
  if (next)
    next();
}

__attribute__((destructor)) static void catch_up_at_exit(void) {
  if (__atomic_load_n(&may_have_missed_loads, __ATOMIC_RELAXED))
    record_changes(CALLER);
}

/* These two are entered by a jump, so their caller is the program. */
static void *dlopen_and_record(const char *path, int flags) {
  uint64_t began = ctftrace_hook_now();
  void *handle = ctftrace_hook_load((void *)NEXT(dlopen), NULL, path, flags);
  uint64_t duration = ctftrace_hook_elapsed(began);
  record_changes(CALLER);
  RECORD(dlopen, NAME, flags, handle, duration);
  return handle;
}

static void *dlmopen_and_record(Lmid_t name_space, const char *path, int flags) {
  uint64_t began = ctftrace_hook_now();
  void *handle = ctftrace_hook_load((void *)NEXT(dlmopen), &name_space, path, flags);
  uint64_t duration = ctftrace_hook_elapsed(began);
  record_changes(CALLER);
  RECORD(dlmopen, name_space, NAME, flags, handle, duration);
  return handle;
}

static bool can_wait_for_result(const void *caller, const char *path) {
  if (ctftrace_hook_can_load_for(caller, path))
    return true;
  __atomic_store_n(&may_have_missed_loads, true, __ATOMIC_RELAXED);
  return false;
}

__attribute__((noinline)) static type_of_dlopen *choose_dlopen(const void *caller, const char *path,
                                                               int flags) {
  if (thread_is_muted())
    return NEXT(dlopen);
  if (can_wait_for_result(caller, path))
    return dlopen_and_record;
  RECORD_FOR(caller, dlopen_early, NAME, flags);
  return NEXT(dlopen);
}

__attribute__((noinline)) static type_of_dlmopen *
choose_dlmopen(const void *caller, Lmid_t name_space, const char *path, int flags) {
  if (thread_is_muted())
    return NEXT(dlmopen);
  if (can_wait_for_result(caller, path))
    return dlmopen_and_record;
  RECORD_FOR(caller, dlmopen_early, name_space, NAME, flags);
  return NEXT(dlmopen);
}

LEAVES_BY_JUMP EXPORTED(void *, dlopen, (const char *path, int flags)) {
  JUMP_TO choose_dlopen(CALLER, path, flags)(path, flags);
}

LEAVES_BY_JUMP EXPORTED(void *, dlmopen, (Lmid_t name_space, const char *path, int flags)) {
  JUMP_TO choose_dlmopen(CALLER, name_space, path, flags)(name_space, path, flags);
}

WRAPPER(int, dlclose, (void *handle)) {
  if (thread_is_muted())
    return NEXT(dlclose)(handle);
  if (__atomic_load_n(&may_have_missed_loads, __ATOMIC_RELAXED))
    record_changes(CALLER);
  uint64_t began = ctftrace_hook_now();
  int ret = NEXT(dlclose)(handle);
  uint64_t duration = ctftrace_hook_elapsed(began);
  record_changes(CALLER);
  RECORD(dlclose, handle, ret, duration);
  return ret;
}
