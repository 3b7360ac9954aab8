/* Lines on standard error; see log.h. */
#include "common/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "common/base/text.h"

void (*log_carrier)(const char *line);

static bool is_choosy;
static struct statx first_stderr; /* All zeros where there was none. */

static long look_at_stderr(struct statx *status) {
  return sys_call(SYS_statx, 2, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO, status);
}

void log_keep_to_stderr(void) {
  if (!is_choosy) {
    long error = look_at_stderr(&first_stderr);
    is_choosy = !error || error == -EBADF;
  }
}

static bool may_write(void) {
  struct statx now = {0};
  return !is_choosy || look_at_stderr(&now) != 0 || S_ISCHR(now.stx_mode) ||
         (now.stx_ino == first_stderr.stx_ino && now.stx_dev_major == first_stderr.stx_dev_major &&
          now.stx_dev_minor == first_stderr.stx_dev_minor);
}

/* A closed pipe or a file size limit would answer the write with a fatal signal. */
void log_write(const char *line) {
  if (!may_write())
    return;
  uint64_t mask = signals_block();
  long written = sys_call(SYS_write, 2, line, strlen(line));
  if (written == -EPIPE || written == -EFBIG) {
    uint64_t raised = SIGNAL_BIT(written == -EPIPE ? SIGPIPE : SIGXFSZ);
    long at_once[2] = {0, 0};
    sys_call(SYS_rt_sigtimedwait, &raised, NULL, at_once, sizeof raised);
  }
  signals_restore(mask);
}

void log_line(const char *format, ...) {
  char line[LOG_LINE_MAX];
  struct text text = text_in(line, sizeof line - 1);
  text_add(&text, "ctftrace: ");
  va_list arguments;
  va_start(arguments, format);
  text_vformat(&text, format, arguments);
  va_end(arguments);
  for (size_t i = 0; i < text.length; i++) {
    unsigned char byte = line[i], next = line[i + 1];
    if (byte == 0xc2 && next >= 0x80 && next < 0xa0)
      line[i] = line[i + 1] = '?';
    else if (byte < ' ' || byte == 0x7f)
      line[i] = '?';
  }
  memcpy(line + text.length, "\n", 2);
  (log_carrier ? log_carrier : log_write)(line);
}

const char *error_text(int error) {
#if __GLIBC_PREREQ(2, 32)
  /* strerror() may load a translation, and so allocate. */
  const char *text = strerrordesc_np(-error);
  return text ? text : "Unknown error";
#else
  return strerror(-error);
#endif
}
