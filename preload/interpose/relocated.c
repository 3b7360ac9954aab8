/* Finds a PT_GNU_RELRO segment, and opens it for a moment. */
#include "preload/interpose/relocated.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/interpose/guest.h"

struct segment {
  uintptr_t inside, start, end;
};

static int find_segment(struct dl_phdr_info *info, size_t size, void *context) {
  (void)size;
  struct segment *found = context;
  for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
    found->start = info->dlpi_addr + at->p_vaddr;
    found->end = found->start + at->p_memsz;
    if (at->p_type == PT_GNU_RELRO && found->inside - found->start < at->p_memsz)
      return 1;
  }
  return 0;
}

void change_relocated(const void *inside, relocated_change *change, const void *context) {
  struct segment segment = {.inside = (uintptr_t)inside};
  if (!dl_iterate_phdr(find_segment, &segment))
    return;
  /* The loader rounds both ends down. */
  uintptr_t page_mask = ~(uintptr_t)(getpagesize() - 1), word_mask = ~(sizeof(void *) - 1);
  uintptr_t first_page = segment.start & page_mask, size = (segment.end & page_mask) - first_page;
  if (guest_call(SYS_mprotect, first_page, size, PROT_READ | PROT_WRITE))
    return;
  change((void **)(segment.start & word_mask), (void **)(segment.end & word_mask), context);
  guest_call(SYS_mprotect, first_page, size, PROT_READ);
}
