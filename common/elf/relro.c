/* Finds a PT_GNU_RELRO segment, and changes its protection. */
#include "common/elf/relro.h"

#include <link.h>
#include <sys/mman.h>

#include "common/base/sys.h"

/* `context` comes with the address as its start. */
static int find_segment(struct dl_phdr_info *info, size_t size, void *context) {
  (void)size;
  struct relro *found = context;
  for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
    uintptr_t start = info->dlpi_addr + at->p_vaddr, word = ~(uintptr_t)(sizeof(void *) - 1);
    if (at->p_type == PT_GNU_RELRO && found->start - start < at->p_memsz) {
      *found = (struct relro){start & word, (start + at->p_memsz) & word};
      return 1;
    }
  }
  return 0;
}

struct relro relro_around(const void *address) {
  struct relro found = {.start = (uintptr_t)address};
  return dl_iterate_phdr(find_segment, &found) ? found : (struct relro){0};
}

/* The loader rounds both ends down. */
bool relro_set_writable(struct relro relro, bool writable) {
  uintptr_t start = relro.start & -page_size(), end = relro.end & -page_size();
  return start == end ||
         !sys_call(SYS_mprotect, start, end - start, writable ? PROT_READ | PROT_WRITE : PROT_READ);
}
