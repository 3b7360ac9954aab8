/* What wrappers do on their own account, without a trace of it for the program: system calls, and
 * reading memory that the program may have pointed at wrongly. All of it keeps errno. */
#ifndef PRELOAD_SUPPORT_GUEST_H
#define PRELOAD_SUPPORT_GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Returns -errno on failure, and -ENOSYS where the program's seccomp filter forbids the call. */
long guest_call6(long number, long a, long b, long c, long d, long e, long f);
#define GUEST_PAD(number, a, b, c, d, e, f, ...) \
  guest_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define guest_call(...) GUEST_PAD(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Zeroed pages, or NULL. malloc would disturb the program's heap, and is unsafe after vfork. */
void *guest_map(size_t size);
void guest_unmap(void *pages, size_t size);

/* All of these say no where a seccomp filter keeps them from finding out. */
bool can_probe(void);
bool is_readable(const void *bytes, size_t size);
bool is_readable_string(const char *string);
bool is_readable_vector(char *const *strings); /* Ends in NULL, as argv does; or is NULL. */

/* A string argument of a call that has returned; empty if it cannot be read. An error proves
 * nothing either way, since the kernel may refuse a call before it looks. */
static inline const char *string_after(int error, const char *string) {
  return string && (!error || is_readable_string(string)) ? string : "";
}

#endif
