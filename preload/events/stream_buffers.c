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
static THREAD_LOCAL unsigned writes_seen;

/* Most entry points that may wait, such as getc and fscanf, have no wrapper. */
#define FOR_PROGRAM(call) (ctftrace_hook_call_from_libc(CALLER), call)

static ssize_t traced_read(FILE *stream, void *bytes, ssize_t count) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(stdio_read, FOR_PROGRAM(libc_read(stream, bytes, count)), ret, ERRNO_IF(ret < 0), fd,
               count);
}

static ssize_t traced_write(FILE *stream, void *bytes, ssize_t count) {
  int fd = descriptor_of(stream);
  writes_seen++;
  RETURN_TIMED(stdio_write, FOR_PROGRAM(libc_write(stream, bytes, count)), ret,
               ERRNO_IF(ret < count), fd, count);
}

FORWARDED(int, vdprintf, (int, const char *, va_list));
FORWARDED(int, __vdprintf_chk, (int, int, const char *, va_list));

/* Since glibc 2.37 these use no stream, and one event stands for all of a call's writes. */
int print_to_descriptor(int fd, const int *level, const char *format, va_list rest,
                        const void *caller) {
  unsigned before = writes_seen;
  RETURN_TIMED_FOR(caller, , !ret || writes_seen != before, stdio_write,
                   level ? NEXT(__vdprintf_chk)(fd, *level, format, rest)
                         : NEXT(vdprintf)(fd, format, rest),
                   ret, ERRNO_IF(ret < 0), fd, ret < 0 ? 0 : ret);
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
