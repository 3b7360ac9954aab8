/* System calls of our own, and probes of the program's pointers. */
#include "preload/interpose/guest.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/interpose/wrap.h"

/* No page is smaller, so one probe answers for all of such a block. */
#define BLOCK ((uintptr_t)4096)
#define KERNEL_SIGSET_SIZE (_NSIG / 8)
#define POPULATE_READ 22 /* MADV_POPULATE_READ, which older headers lack. */

FORWARDED(long, syscall, (long, ...));
FORWARDED(void *, mmap, (void *, size_t, int, int, int, long));

long guest_call6(long number, long a, long b, long c, long d, long e, long f) {
  if (!ctftrace_hook_may_call(number))
    return -ENOSYS;
  int saved = errno;
  long ret = NEXT(syscall)(number, a, b, c, d, e, f);
  if (ret == -1)
    ret = -errno;
  errno = saved;
  return ret;
}

void *guest_map(size_t size) {
  if (!ctftrace_hook_may_call(SYS_mmap))
    return NULL;
  int saved = errno;
  void *pages = NEXT(mmap)(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  errno = saved;
  return pages == MAP_FAILED ? NULL : pages;
}

void guest_unmap(void *pages, size_t size) {
  guest_call(SYS_munmap, pages, size);
}

/* The kernel reads the new signal mask before it rejects the operation, so that call changes
 * nothing and tells EFAULT from EINVAL. Valgrind would print a warning for it. */
static bool block_is_readable(uintptr_t block) {
  if (ctftrace_hook_under_valgrind())
    return !guest_call(SYS_madvise, block & -(uintptr_t)getpagesize(), 1, POPULATE_READ);
  return guest_call(SYS_rt_sigprocmask, -1, block, NULL, KERNEL_SIGSET_SIZE) == -EINVAL;
}

/* `known` is the last block that was found readable. */
static bool probe(const void *address, uintptr_t *known) {
  uintptr_t block = (uintptr_t)address & ~(BLOCK - 1);
  if (!block || (block != *known && !block_is_readable(block)))
    return false;
  *known = block;
  return true;
}

static bool probe_string(const char *string, uintptr_t *known) {
  for (; probe(string, known); string++)
    if (!*string)
      return true;
  return false;
}

bool can_probe(void) {
  return ctftrace_hook_may_call(SYS_rt_sigprocmask);
}

bool is_readable(const void *bytes, size_t size) {
  uintptr_t known = 0;
  for (size_t offset = 0; offset < size; offset += BLOCK)
    if (!probe((const char *)bytes + offset, &known))
      return false;
  return !size || probe((const char *)bytes + size - 1, &known);
}

bool is_readable_string(const char *string) {
  uintptr_t known = 0;
  return probe_string(string, &known);
}

bool is_readable_vector(char *const *strings) {
  uintptr_t known_vector = 0, known_string = 0;
  if (!strings)
    return true;
  for (; probe(strings, &known_vector); strings++) {
    if (!*strings)
      return true;
    if (!probe_string(*strings, &known_string))
      return false;
  }
  return false;
}
