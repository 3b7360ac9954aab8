/* libc_io: the reads and writes that stdio makes inside libc, where no symbol can be interposed.
 *
 * Every stream on a descriptor moves its bytes through two entries of a table of methods. Standing
 * in for those sees getc, scanf, wide streams and the flush at exit alike, with the sizes that the
 * kernel sees. Where the tables cannot be found or changed, only these two events are missing. */
#include "common/elf/relro.h"
#include "preload/events/streams.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_TRANSFER_EVENTS)

typedef ssize_t stream_method(FILE *stream, void *bytes, ssize_t count);

static stream_method *libc_read, *libc_write;

static ssize_t traced_read(FILE *stream, void *bytes, ssize_t count) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(stdio_read, libc_read(stream, bytes, count), ret, ERRNO_IF(ret < 0), fd, count);
}

static ssize_t traced_write(FILE *stream, void *bytes, ssize_t count) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(stdio_write, libc_write(stream, bytes, count), ret, ERRNO_IF(ret < count), fd,
               count);
}

/* Only the tables hold these two functions side by side. */
static void replace_methods(struct relro tables) {
  if (!relro_set_writable(tables, true))
    return;
  for (void **entry = (void **)tables.start; (uintptr_t)(entry + 1) < tables.end; entry++)
    if (entry[0] == (void *)libc_read && entry[1] == (void *)libc_write) {
      __atomic_store_n(&entry[0], (void *)traced_read, __ATOMIC_RELEASE);
      __atomic_store_n(&entry[1], (void *)traced_write, __ATOMIC_RELEASE);
    }
  relro_set_writable(tables, false);
}

__attribute__((constructor)) static void watch_stream_buffers(void) {
  libc_read = (stream_method *)symbol_after_ours("_IO_file_read");
  libc_write = (stream_method *)symbol_after_ours("_IO_file_write");
  if (libc_read && libc_write)
    replace_methods(relro_around(symbol_after_ours("_IO_file_jumps")));
}
