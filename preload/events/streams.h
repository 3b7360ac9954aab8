/* What the wrappers of stdio and of popen share. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

/* glibc's mark on a stream that has a descriptor; part of its ABI. */
#define STREAM_IS_FILE 0x2000

/* As fileno(), which would set errno for a stream in memory. */
static inline int descriptor_of(const FILE *stream) {
  return stream && stream->_flags & STREAM_IS_FILE && stream->_fileno >= 0 ? stream->_fileno : -1;
}

/* Calls vdprintf(), or its fortified form if there is a `level`, so that the bytes give a
 * libc_io:stdio_write whichever way libc writes them. */
int print_to_descriptor(int fd, const int *level, const char *format, va_list rest,
                        const void *caller);
