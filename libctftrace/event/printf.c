/* The function behind TRACE_PRINTF. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <ctftrace.h>

#include "common/base/sys.h"
#include "libctftrace/event/commit.h"

/* A NULL text is counted as lost. */
static void write_message(ctftrace_site *site, const char *text, size_t length,
                          const void *caller) {
  uint64_t scratch[CTFTRACE_SCRATCH / 8];
  struct ctftrace_record record =
      ctftrace_new_record_(site, CTFTRACE_NO_RUN_, (struct ctftrace_run){0});
  size_t size = text ? length + 1 : CTFTRACE_TOO_LARGE_;
  unsigned char *payload = ctftrace_open_(&record, scratch, size, 0, caller);
  if (!payload)
    return;
  ctftrace_copy_string_(payload, text ? text : "", text ? length : 0);
  ctftrace_close_(&record, payload, size, 0, caller);
}

/* The text is finished before the event is opened: formatting may allocate, and so be traced. */
void commit_printf(ctftrace_site *site, const char *format, ...) {
  const void *caller = __builtin_return_address(0);
  int saved_errno = errno;
  char small[512];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(small, sizeof small, format, arguments);
  va_end(arguments);

  if (length < 0) {
    write_message(site, format, strlen(format), caller);
  } else if ((size_t)length < sizeof small) {
    write_message(site, small, length, caller);
  } else {
    size_t size = (size_t)length + 1;
    char *large = pages_alloc(size);
    errno = saved_errno; /* For %m. */
    va_start(arguments, format);
    bool made = large && vsnprintf(large, size, format, arguments) >= 0;
    va_end(arguments);
    write_message(site, made ? large : NULL, length, caller);
    pages_free(large, size);
  }
  errno = saved_errno;
}
