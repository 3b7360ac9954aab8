/* Keeps the peace with a sanitizer in the traced program. */
#include "preload/interpose/objects.h"
#include "preload/interpose/relocated.h"
#include "preload/interpose/wrap.h"

/* A shared AddressSanitizer ends the program unless it is the first library, lest another one
 * take its calls away. We pass them all on, so the check may go. */
CTFTRACE_API const char *__asan_default_options(void);
const char *__asan_default_options(void) {
  return "verify_asan_link_order=0";
}

/* A sanitizer watches these, but sees neither our locks nor our plain stores: it would report races
 * and unset bytes in the tracer's own memory. */
static const char *const watched[] = {
    "clock_gettime", "memchr",  "memcmp",  "memcpy",  "memmove", "mempcpy", "memrchr",
    "memset",        "strchr",  "strcmp",  "strcpy",  "strcspn", "strlen",  "memmem",
    "strchrnul",     "strncmp", "strnlen", "strpbrk", "strrchr", "strspn",  "strstr"};

static void *first_definition(const char *name) {
  void *found = NULL;
  for (const struct link_map *at = first_object(); at && !found; at = at->l_next)
    found = symbol_in(at, name);
  return found;
}

static void bind_to_libc(void **first, void **end, const void *libc) {
  for (size_t i = 0; i < sizeof watched / sizeof *watched; i++) {
    void *watcher = first_definition(watched[i]), *plain = symbol_in(libc, watched[i]);
    for (void **entry = first; plain && entry < end; entry++)
      if (*entry == watcher)
        *entry = plain;
  }
}

extern void __sanitizer_print_stack_trace(void) __attribute__((weak));

/* Both of our libraries are bound at load, so their tables of functions lie beside l_ld. */
__attribute__((constructor(101))) static void pass_sanitizer_by(void) {
  const struct link_map *libc = __sanitizer_print_stack_trace ? first_object() : NULL;
  while (libc && !symbol_in(libc, "gnu_get_libc_version"))
    libc = libc->l_next;
  for (const struct link_map *at = first_object(); libc && at; at = at->l_next)
    if (at == own_object() || symbol_in(at, "ctftrace_resolve"))
      change_relocated(at->l_ld, bind_to_libc, libc);
}
