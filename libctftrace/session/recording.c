/* What the processes of one recording share; see recording.h. */
#include "libctftrace/session/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/base/vdso.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/session/requests.h"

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

static int map_recording(struct recording **recording, int fd) {
  *recording = sys_map(NULL, sizeof **recording, PROT_READ | PROT_WRITE,
                       MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
  return *recording ? 0 : -ENOMEM;
}

/* Written, not truncated: a hole on a full file system would end in SIGBUS. */
static int create_file(struct recording **recording, const char *path) {
  int fd = sys_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL, 0600);
  if (fd < 0)
    return fd;
  sys_call(SYS_fchmod, fd, 0600);
  void *zeros = pages_alloc(sizeof **recording);
  int error = sys_write_at(fd, &(struct iovec){zeros, sizeof **recording}, 1, 0);
  pages_free(zeros, sizeof **recording);
  if (!error)
    error = map_recording(recording, fd);
  if (error)
    sys_call(SYS_unlinkat, AT_FDCWD, path, 0);
  sys_close(&fd);
  return error;
}

int recording_create(struct recording **recording, const char *path,
                     const struct settings *settings, uint64_t directory_id) {
  int error = path ? create_file(recording, path) : map_recording(recording, -1);
  if (error)
    return error;
  struct recording *made = *recording;
  made->settings = *settings;
  /* Files rotate between packets, so a small cap needs small packets. */
  if (settings->max_size && !settings->packet_limit)
    made->settings.packet_limit = smaller(settings->max_size / 32, BLOCK_MAX);
  made->directory_id = directory_id;
  made->unpruned = settings->max_size;
  sys_random(&made->token, sizeof made->token);
  clock_start(&made->clock, settings->clock);
  STORE_RELEASE(made->magic, RECORDING_MAGIC);
  return 0;
}

int recording_open(struct recording **recording, const char *path) {
  int fd = sys_open(AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
  if (fd < 0)
    return fd;
  int error = sys_file_size(fd) == sizeof **recording ? map_recording(recording, fd) : -EBADMSG;
  sys_close(&fd);
  if (!error && LOAD_ACQUIRE((*recording)->magic) != RECORDING_MAGIC) {
    recording_close(*recording);
    error = -EBADMSG;
  }
  if (error)
    *recording = NULL;
  return error;
}

void recording_close(struct recording *recording) {
  pages_free(recording, sizeof *recording);
}

/* The kernel clears the owner of a robust mutex when that thread dies, however it does. */
bool launcher_lives(const struct recording *recording) {
  return LOAD(recording->launcher.word) & FUTEX_TID_MASK;
}

void recording_note_untraced(struct recording *recording, const char *program, const char *why) {
  if (ADD(recording->untraced, 1) == 1)
    format_into(recording->untraced_why, sizeof recording->untraced_why, "%.*s: %s", 120, program,
                why);
}

int recording_of(struct recording **recording, const struct buffer_header *header) {
  char name[sizeof header->recording_name], path[sizeof name + sizeof SHARED_MEMORY_DIR];
  copy_shared_text(name, header->recording_name, sizeof name);
  format_into(path, sizeof path, SHARED_MEMORY_DIR "/%s", name);
  *recording = NULL;
  return header->external && !strchr(name, '/') ? recording_open(recording, path) : -ENOENT;
}

bool launcher_will_finish(const struct buffer_header *header) {
  struct recording *recording;
  bool lives = recording_of(&recording, header) == 0 && launcher_lives(recording);
  recording_close(recording);
  return lives;
}
