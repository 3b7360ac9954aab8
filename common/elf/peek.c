/* Lets the kernel touch doubtful memory first: it gives an error where we would get a signal. */
#include "common/elf/peek.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include "common/base/startup.h"
#include "common/base/sys.h"

/* Absent before glibc 2.32. */
extern char __libc_single_threaded __attribute__((weak, visibility("default")));

enum { POPULATE_READ = 22 }; /* MADV_POPULATE_READ, which older headers lack. */

/* rt_sigprocmask reads the new mask before it refuses the operation, and so changes nothing.
 * Valgrind would print a warning for it. */
enum peek_answer peek_readable(uintptr_t address) {
  if (address < PEEK_BLOCK)
    return PEEK_NO;
  if (is_under_valgrind())
    return sys_call(SYS_madvise, address & -page_size(), 1, POPULATE_READ) ? PEEK_NO : PEEK_YES;
  long error = sys_call(SYS_rt_sigprocmask, -1, peek_block_of(address), NULL, _NSIG / 8);
  if (error == -EINVAL)
    return PEEK_YES;
  return error == -EFAULT ? PEEK_NO : PEEK_UNKNOWN;
}

/* `known` is the last block that was found readable. */
static bool probe(const void *address, uintptr_t *known) {
  uintptr_t block = peek_block_of((uintptr_t)address);
  if (!block || (block != *known && peek_readable(block) != PEEK_YES))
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

bool is_readable(const void *bytes, size_t size) {
  uintptr_t known = 0;
  for (size_t offset = 0; offset < size; offset += PEEK_BLOCK)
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

/* Not memcpy: a sanitizer's version would object to bytes past the end of a heap block. */
__attribute__((no_sanitize("address", "thread"))) static size_t
probe_and_copy(unsigned char *to, uintptr_t from, size_t size) {
  size_t done = 0;
  while (done < size && peek_readable(from + done) != PEEK_NO) {
    size_t stop = peek_block_of(from + done) + PEEK_BLOCK - from;
    for (stop = stop < size ? stop : size; done < stop; done++)
      to[done] = *(const volatile unsigned char *)(from + done);
  }
  return done;
}

/* Another thread could unmap a page between a probe and the copy, so the kernel copies where it
 * can. But a filter inherited through exec cannot be read, and many kill for process_vm_readv.
 * Valgrind would report our own reading past the end of a block. */
size_t peek(void *to, uintptr_t from, size_t size) {
  if ((&__libc_single_threaded && __libc_single_threaded && !is_under_valgrind()) ||
      sys_call(SYS_prctl, PR_GET_SECCOMP))
    return probe_and_copy(to, from, size);
  struct iovec local = {to, size}, remote = {(void *)from, size};
  long copied = sys_call(SYS_process_vm_readv, sys_call(SYS_gettid), &local, 1, &remote, 1, 0);
  if (copied == -EFAULT)
    return 0;
  return copied >= 0 ? (size_t)copied : probe_and_copy(to, from, size);
}
