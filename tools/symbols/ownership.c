/* Goes by the exported functions on a stack, so it needs no debug symbols. Few of libc's functions
 * hand out memory, so those are listed. In the C++ library it is the other way round. */
#include "tools/symbols/ownership.h"

#include <fnmatch.h>
#include <string.h>

/* clang-format off */
/* Their caller has to release the result. */
static const char *const libc_givers[] = {
  "strdup", "strndup", "wcsdup", "asprintf*", "vasprintf*", "getline", "getdelim", "*scanf", "realpath*",
  "canonicalize_file_name", "getcwd", "get_current_dir_name", "tempnam", "backtrace_symbols",
  "fopen*", "fdopen", "fmemopen", "open_*memstream", "popen", "tmpfile*", "setmntent",
  "fclose", "fseek*", "fsetpos*", /* For the buffer of a stream in memory. */
  "opendir", "fdopendir", "scandir*", "glob", "glob64", "fts*", "wordexp",
  "getifaddrs", "if_nameindex",
  "regcomp", "regexec", "re_compile_pattern", "re_search*", "re_match*",
  "duplocale", "catopen",
  "tsearch", "hcreate*", "argz_*", "envz_*", "obstack_*", "sched_cpualloc",
  "posix_spawn_file_actions_*", "pthread_attr_*", "pthread_getattr_*",
  "malloc", "calloc", "realloc*", NULL};

/* One of these is the first or second frame where the buffer of a stream in memory grows. */
static const char *const growers[] = {
  "IO_str_overflow", "IO_wdefault_xsputn", "woverflow", "fputwc*", "putwc*", NULL};

/* What is allocated within these stays the library's, whoever called them. */
static const char *const keepers[] = {
  "IO_*doalloc*", "nss_*", "gconv_find_*", "wcsmbs_*", "resolv_*", "res_*", "nl_*", "dcgettext", "libc_alloc_buffer_*",
  "cxa_thread_atexit*", "cxa_get_globals*", "GLOBAL__sub_I_eh_alloc",
  "std::ios_base::sync_with_stdio(*", "std::ios_base::Init::*", "std::locale::_Impl::_M_install_cache(*",
  "std::__*punct_cache<*", "std::__use_cache<*", "std::locale::locale(*", "std::locale::_Impl::_Impl(*", NULL};

/* They make a locale's caches through __use_cache, which is inlined or has no symbol. */
static const char *const cache_makers[] = {
  "*std::num_put<*>::_M_insert_*", "*std::num_get<*>::_M_extract_*", "*std::num_put<*>::do_put(*",
  "*std::num_get<*>::do_get(*", "*money_put<*>::_M_insert<*", "*money_get<*>::_M_extract<*", NULL};

/* They allocate their result themselves, or with strdup, and fill caches through other functions. */
static const char *const direct_givers[] = {
  "getaddrinfo", "gaih_inet*", "newlocale", "iconv_open", "gconv_open", NULL};
/* clang-format on */

/* The aliases of a function differ in their leading underscores. */
static bool matches(const char *name, const char *const *patterns) {
  name += strspn(name, "_");
  for (; *patterns; patterns++)
    if ((**patterns == *name || **patterns == '*') && !fnmatch(*patterns, name, 0))
      return true;
  return false;
}

static bool is_one_of(struct place *place, const char *const *patterns) {
  const struct frame *frame = frame_outermost(place_frame(place));
  return frame->function && matches(frame->function, patterns);
}

static bool is_giver(const char *symbol) {
  return matches(symbol, libc_givers);
}

/* The frames from `first` up to `end` are libc's, and the last is the function that was called. */
static bool libc_gives(const struct stack *stack, size_t first, size_t end) {
  for (size_t i = first; i < end && i < first + 2; i++)
    if (is_one_of(stack->places[i], growers))
      return true;
  /* For getaddrinfo_a(), a thread of libc's own makes the call. */
  for (size_t i = first; i < end; i++)
    if (is_one_of(stack->places[i], (const char *const[]){"getaddrinfo", NULL}))
      end = i + 1;
  struct place *called = stack->places[end - 1];
  if (!is_one_of(called, direct_givers))
    return is_one_of(called, libc_givers) || place_is_entered_by(called, is_giver);
  first += is_one_of(stack->places[first], (const char *const[]){"strdup", NULL});
  return is_one_of(stack->places[first], direct_givers);
}

static size_t end_of_run(const struct stack *stack, size_t at, enum runtime runtime) {
  while (at < stack->depth && place_runtime(stack->places[at]) == runtime)
    at++;
  return at;
}

bool runtime_keeps(const struct stack *stack) {
  enum { THREAD_START_DEPTH = 2 };
  size_t first = end_of_run(stack, 0, RUNTIME_TRACER);
  size_t libc_end = end_of_run(stack, first, RUNTIME_C);
  size_t end = end_of_run(stack, libc_end, RUNTIME_CXX);
  bool under_loader = end < stack->depth && place_runtime(stack->places[end]) == RUNTIME_LOADER;
  if (under_loader) /* Its own tables, or what a library's constructor sets aside. */
    return true;
  /* The pool for exceptions is made before stacks can be taken, by a function with no symbol. */
  if (stack->depth == 1 && end > libc_end && !place_frame(stack->places[0])->function)
    return true;
  size_t maker = first + (first < end && !place_frame(stack->places[first])->function);
  if (maker < stack->depth && is_one_of(stack->places[maker], cache_makers))
    return true;
  /* By frames and not by modules, as the C++ library may be linked into the program. */
  for (size_t i = first; i < stack->depth; i++) {
    if (is_one_of(stack->places[i], keepers))
      return true;
    if (!frame_outermost(place_frame(stack->places[i]))->standard)
      break;
  }
  /* A stack that ends here is cut short, or is of a thread whose function made a tail call. */
  if (libc_end == first || (libc_end == stack->depth && libc_end <= first + THREAD_START_DEPTH + 1))
    return false;
  return !libc_gives(stack, first, libc_end);
}
