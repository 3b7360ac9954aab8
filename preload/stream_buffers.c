/* libc_io: the reads and writes that stdio makes inside libc, where no symbol can be interposed.
 *
 * Every stream on a descriptor moves its bytes through two entries of a table of methods. Standing
 * in for those sees getc, scanf, wide streams and the flush at exit alike, with the sizes that the
 * kernel sees. Where the tables cannot be found or changed, only these two events are missing. */
#define PROVIDER libc_io
#include <sys/mman.h>
#include <unistd.h>

#include "preload/io.h"
#include "preload/streams.h"
#include "preload/support/objects.h"

typedef ssize_t stream_method(FILE *stream, void *bytes, ssize_t count);

static stream_method *libc_read, *libc_write;

static ssize_t traced_read(FILE *stream, void *bytes, ssize_t count) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(stdio_read, libc_read(stream, bytes, count), ret, ERRNO_IF(ret < 0), FD, COUNT);
}

static ssize_t traced_write(FILE *stream, void *bytes, ssize_t count) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(stdio_write, libc_write(stream, bytes, count), ret, ERRNO_IF(ret < count), FD,
               COUNT);
}

/* The tables lie in the part of libc that the loader made read-only after relocating it. Only
 * they hold these two functions side by side. */
static void replace_methods(uintptr_t start, uintptr_t end) {
  uintptr_t page_mask = ~(uintptr_t)(getpagesize() - 1);
  uintptr_t first_page = start & page_mask, size = (end & page_mask) - first_page;
  if (guest_call(SYS_mprotect, first_page, size, PROT_READ | PROT_WRITE))
    return;
  stream_method **entry = (stream_method **)(start & ~(sizeof *entry - 1));
  for (; (uintptr_t)(entry + 2) <= end; entry++)
    if (entry[0] == libc_read && entry[1] == libc_write) {
      __atomic_store_n(&entry[0], traced_read, __ATOMIC_RELEASE);
      __atomic_store_n(&entry[1], traced_write, __ATOMIC_RELEASE);
    }
  guest_call(SYS_mprotect, first_page, size, PROT_READ);
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *tables) {
  (void)size;
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    uintptr_t start = info->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_GNU_RELRO && (uintptr_t)tables - start < segment->p_memsz) {
      replace_methods(start, start + segment->p_memsz);
      return 1;
    }
  }
  return 0;
}

__attribute__((constructor)) static void watch_stream_buffers(void) {
  libc_read = (stream_method *)symbol_after_ours("_IO_file_read");
  libc_write = (stream_method *)symbol_after_ours("_IO_file_write");
  if (libc_read && libc_write)
    dl_iterate_phdr(visit_object, symbol_after_ours("_IO_file_jumps"));
}
