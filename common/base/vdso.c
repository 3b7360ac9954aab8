/* Finds the clock function in the library that the kernel maps into every process. */
#include "common/base/vdso.h"

#include <errno.h>
#include <link.h>
#include <linux/time_types.h>
#include <string.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
#define CLOCK_SYMBOL "__vdso_clock_gettime"
#elif defined(__i386__)
#define CLOCK_SYMBOL "__vdso_clock_gettime64"
#elif defined(__aarch64__) || defined(__s390x__)
#define CLOCK_SYMBOL "__kernel_clock_gettime"
#else
#define CLOCK_SYMBOL NULL /* Some machines call these functions in a way of their own. */
#endif

typedef int clock_function(clockid_t id, struct __kernel_timespec *now);

/* Emulators give a program no vDSO. */
static int through_libc(clockid_t id, struct __kernel_timespec *now) {
  struct timespec time = {0};
  int result = clock_gettime(id, &time);
  *now = (struct __kernel_timespec){time.tv_sec, time.tv_nsec};
  return result;
}

static uintptr_t dynamic_value(const ElfW(Dyn) * tags, long wanted) {
  while (tags->d_tag != DT_NULL && tags->d_tag != wanted)
    tags++;
  return tags->d_tag == wanted ? tags->d_un.d_ptr : 0;
}

static clock_function *find_in(uintptr_t image, const char *name) {
  const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)image;
  const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(image + header->e_phoff);
  const ElfW(Dyn) *tags = NULL;
  uintptr_t bias = image;
  for (unsigned i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_DYNAMIC) {
      tags = (const ElfW(Dyn) *)(image + segments[i].p_offset);
      bias = (uintptr_t)tags - segments[i].p_vaddr;
    }
  if (!tags || !dynamic_value(tags, DT_HASH))
    return NULL;
  const ElfW(Sym) *symbols = (const ElfW(Sym) *)(bias + dynamic_value(tags, DT_SYMTAB));
  const char *names = (const char *)(bias + dynamic_value(tags, DT_STRTAB));
  Elf_Symndx count = ((const Elf_Symndx *)(bias + dynamic_value(tags, DT_HASH)))[1];
  for (Elf_Symndx i = 0; i < count; i++)
    if (symbols[i].st_shndx != SHN_UNDEF && !strcmp(names + symbols[i].st_name, name))
      return (clock_function *)(bias + symbols[i].st_value);
  return NULL;
}

static clock_function *find_clock(void) {
  const char *name = CLOCK_SYMBOL;
  int saved_errno = errno;
  uintptr_t image = getauxval(AT_SYSINFO_EHDR);
  errno = saved_errno;
  clock_function *found = image && name ? find_in(image, name) : NULL;
  return found ? found : through_libc;
}

uint64_t kernel_clock_ns(clockid_t id) {
  static clock_function *known;
  clock_function *read = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!read)
    __atomic_store_n(&known, read = find_clock(), __ATOMIC_RELAXED);
  struct __kernel_timespec now = {0};
  read(id, &now);
  return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
