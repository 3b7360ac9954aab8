/* Cuts what is not whole out of a trace's files. All that it replaces is first saved in a dotfile,
 * which readers pass over. */
#include "tools/rewrite/repair.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format/files.h"
#include "common/format/rewritten.h"
#include "libctfread/inside.h"
#include "libctfread/salvage.h"
#include "tools/pack/key.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

struct repair {
  int changed;
  bool failed;
};

/* FOLDER/.NAME.cut-at-OFFSET, and never over what an earlier repair saved. */
static int create_backup(const char *path, uint64_t offset, char *backup) {
  const char *name = strrchr(path, '/') + 1;
  for (int attempt = 1;; attempt++) {
    int length = snprintf(backup, PATH_MAX, "%.*s.%s.cut-at-%" PRIu64, (int)(name - path), path,
                          name, offset);
    if (attempt > 1 && length < PATH_MAX)
      snprintf(backup + length, PATH_MAX - length, ".%d", attempt);
    int fd = open(backup, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 || errno != EEXIST)
      return fd;
  }
}

/* The bytes before this offset stay where they are. */
static uint64_t first_change(const struct salvage *salvage) {
  const struct piece *first = salvage->pieces;
  return salvage->count && !first->offset && !first->head ? first->size : 0;
}

/* `saved` holds the file's old bytes from `start` on. `*size` gets its new size. */
static bool lay_pieces(const struct salvage *salvage, int fd, int saved, uint64_t start,
                       uint64_t *size) {
  *size = start;
  for (size_t i = start ? 1 : 0; i < salvage->count; i++) {
    const struct piece *piece = &salvage->pieces[i];
    if (!copy_range(saved, piece->offset - start, fd, *size, piece->size) ||
        !write_at(fd, piece->head, piece->head_size, *size))
      return false;
    *size += piece->size;
  }
  return ftruncate(fd, (off_t)*size) == 0 && fsync(fd) == 0;
}

/* LTTng's index of the file would now mislead its readers, who can do without. */
static void retire_index(const char *path) {
  const char *name = strrchr(path, '/') + 1;
  char index[PATH_MAX], retired[PATH_MAX];
  snprintf(index, sizeof index, "%.*sindex/%s.idx", (int)(name - path), path, name);
  snprintf(retired, sizeof retired, "%.*sindex/.%s.idx.old", (int)(name - path), path, name);
  rename(index, retired);
}

static bool rewrite(const struct salvage *salvage, int fd) {
  char backup[PATH_MAX];
  uint64_t start = first_change(salvage), size;
  int saved = create_backup(salvage->path, start, backup);
  if (saved < 0)
    return false;
  bool is_saved = copy_range(fd, start, saved, 0, salvage->size - start) && fsync(saved) == 0;
  bool done = is_saved && lay_pieces(salvage, fd, saved, start, &size) &&
              (size || unlink(salvage->path) == 0);
  int error = errno;
  close(saved);
  if (!is_saved)
    unlink(backup);
  errno = error;
  if (!done)
    return false;
  retire_index(salvage->path);
  complain("%s: %s, which leaves %" PRIu64 " of %" PRIu64 " bytes; the old ones are in %s",
           salvage->path, size ? "cut back to what is whole" : "removed, as nothing in it is whole",
           size, salvage->size, strrchr(backup, '/') + 1);
  return true;
}

/* Snapshots share files. The other names keep the old bytes, until their own trace is repaired and
 * has them saved. */
static bool unshare_file(const char *path) {
  struct stat status;
  if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink < 2)
    return true;
  const char *name = strrchr(path, '/') + 1;
  char copy[PATH_MAX];
  snprintf(copy, sizeof copy, "%.*s.%s.copy", (int)(name - path), path, name);
  unlink(copy);
  int to = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  int from = to < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  bool done = from >= 0 && copy_range(from, 0, to, 0, status.st_size) &&
              (geteuid() != 0 || fchown(to, status.st_uid, status.st_gid) == 0) &&
              fchmod(to, status.st_mode & 0777) == 0 && fsync(to) == 0 && rename(copy, path) == 0;
  int error = errno;
  if (from >= 0)
    close(from);
  if (to >= 0)
    close(to);
  unlink(copy);
  errno = error;
  return done;
}

static void repair_file(const struct salvage *salvage, void *argument) {
  struct repair *repair = argument;
  if (salvage->fault) {
    complain("%s; cutting cannot repair that, so the file stays as it is", salvage->fault);
    repair->failed = true;
    return;
  }
  int fd = unshare_file(salvage->path) ? open(salvage->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW) : -1;
  if (fd >= 0 && rewrite(salvage, fd)) {
    repair->changed++;
  } else {
    complain("%s: cannot repair it: %m", salvage->path);
    repair->failed = true;
  }
  if (fd >= 0)
    close(fd);
}

static void repair_files(struct repair *repair, const char *folder, const char *key_file) {
  struct ctfread *reader = open_reader(folder, key_file, CTFREAD_BY_STREAM | CTFREAD_SEPARATE);
  const struct ctfread_trace *trace = ctfread_trace_at(reader, 0);
  if (trace && trace_model(trace)) {
    salvage_traces(reader, repair_file, repair);
  } else {
    const struct ctfread_item *item = ctfread_next(reader);
    complain("%s; cutting cannot repair that", item && item->message ? item->message : folder);
    repair->failed = true;
  }
  ctfread_close(reader);
}

/* In version 1 the marker names the buffer. Once that is gone, nothing more can come. */
static bool buffer_is_gone(int marker) {
  char name[NAME_MAX + 1] = "", path[PATH_MAX];
  if (pread(marker, name, sizeof name - 1, 0) < 0)
    return false;
  snprintf(path, sizeof path, SHARED_MEMORY_DIR "/%s", name);
  return !*name || (access(path, F_OK) != 0 && errno == ENOENT);
}

int repair_trace(const char *folder, const char *key_file, bool may_go_on) {
  char path[PATH_MAX], cut_off[PATH_MAX], received[PATH_MAX];
  snprintf(received, sizeof received, "%s/" RECEIVED_FILE, folder);
  snprintf(path, sizeof path, "%s/" UNFINISHED_FILE, folder);
  snprintf(cut_off, sizeof cut_off, "%s/" CUT_OFF_FILE, folder);
  struct repair repair = {0};
  /* A shared lock keeps drains away, and does not make the trace look live to the reader. */
  int marker = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (marker < 0 || flock(marker, LOCK_SH | LOCK_NB) == 0) {
    /* While its buffer exists, a drain will go on at the offsets that it remembers. */
    bool is_final = marker < 0 || (!may_go_on && buffer_is_gone(marker));
    if (is_final)
      repair_files(&repair, folder, key_file);
    /* A receiver may yet get more of a trace, and the marker tells it that the end is still due. */
    if (is_final && marker >= 0 && !repair.failed && access(received, F_OK) != 0 &&
        rename(path, cut_off) == 0) {
      complain("%s: its buffer is gone, so the trace ends with what had been written", folder);
      repair.changed++;
    }
  }
  if (marker >= 0)
    close(marker);
  return repair.failed ? -1 : repair.changed;
}
