/* Names and makes the trace directory. */
#include "libctftrace/session/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/base/text.h"
#include "common/base/vdso.h"

/* localtime() takes locks and allocates, so the name of a default directory is in UTC. */
static void add_date_and_time(struct text *text) {
  uint64_t now = kernel_clock_ns(CLOCK_REALTIME) / SECOND;
  unsigned days = now / 86400, seconds = now % 86400, year = 1970, month = 0;
  for (;; month++) {
    year += month / 12;
    month %= 12;
    bool leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    unsigned length = month == 1 ? 28U + leap : 31 - month % 7 % 2;
    if (days < length)
      break;
    days -= length;
  }
  text_format(text, "%04u%02u%02u-%02u%02u%02u", year, month + 1, days + 1, seconds / 3600,
              seconds / 60 % 60, seconds % 60);
}

int output_prepare(struct settings *settings, const char *program) {
  static char path[SETTINGS_MAX_PATH];
  struct text text = text_in(path, sizeof path);
  const char *given = settings->output;
  if (*given != '/') {
    long length = sys_call(SYS_getcwd, path, sizeof path);
    if (length < 0)
      return (int)length;
    text.length = strlen(path);
    text_add(&text, text.length > 1 ? "/" : "");
  }
  if (*given) {
    text_add(&text, strncmp(given, "./", 2) ? given : given + 2);
  } else {
    text_add(&text, "ctftrace-");
    text_add_file_name(&text, program);
    text_add(&text, "-");
    add_date_and_time(&text);
  }
  /* The slash makes a file of that name an error. Our own names must fit after it. */
  text_add(&text, "/");
  if (text.failed || text.length + 64 > sizeof path)
    return -ENAMETOOLONG;
  int error = sys_make_directories(path);
  if (!error)
    error = (int)sys_call(SYS_faccessat, AT_FDCWD, path, W_OK | X_OK);
  while (text.length > 1 && path[text.length - 1] == '/')
    text_cut(&text, text.length - 1);
  memcpy(settings->output, path, text.length + 1);
  return error;
}

void log_drain_trouble(const struct settings *settings, int error, uint32_t damaged_pid) {
  const char *reserve = error == -ENOSPC ? " (a trace leaves a tenth of it free, up to 1 GiB)" : "";
  if (error && settings->flight)
    log_line("cannot write a snapshot to %.*s: %s%s", 300, settings->output, error_text(error),
             reserve);
  else if (error)
    log_line("cannot write to %.*s: %s%s; events wait in memory for `ctftrace recover`, and those "
             "that find no room are counted",
             300, settings->output, error_text(error), reserve);
  if (damaged_pid)
    log_line(
        "the buffer of process %u was overwritten in part; what was still sound is in the trace",
        damaged_pid);
}
