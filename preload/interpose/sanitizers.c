/* Keeps a sanitizer in the traced program from objecting to the tracer. */
#include "common/base/sanitizer.h"
#include "common/elf/relro.h"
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

static void bind_to_libc(struct relro slots, const struct link_map *libc) {
  if (!relro_set_writable(slots, true))
    return;
  for (size_t i = 0; i < sizeof watched / sizeof *watched; i++) {
    void *watcher = symbol_from(first_object(), NULL, watched[i]);
    void *plain = symbol_in(libc, watched[i]);
    for (void **slot = (void **)slots.start; plain && slot < (void **)slots.end; slot++)
      if (*slot == watcher)
        *slot = plain;
  }
  relro_set_writable(slots, false);
}

/* Both of our libraries are bound at load, so their tables of functions lie beside l_ld. */
__attribute__((constructor(101))) static void bypass_sanitizer(void) {
  const struct link_map *libc = has_sanitizer() ? first_object() : NULL;
  while (libc && !symbol_in(libc, "gnu_get_libc_version"))
    libc = libc->l_next;
  for (const struct link_map *at = first_object(); libc && at; at = at->l_next)
    if (at == own_object() || symbol_in(at, CTFTRACE_ENTRY_NAME_))
      bind_to_libc(relro_around(at->l_ld), libc);
}
