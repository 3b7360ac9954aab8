/* Files and folders; see files.h. */
#include "tools/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/format/files.h"
#include "tools/util/message.h"

bool write_all(int fd, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = write(fd, (const char *)bytes + done, size - done);
    if (written < 0 && errno != EINTR)
      return false;
    done += written > 0 ? written : 0;
  }
  return true;
}

bool write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
  return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_all(fd, bytes, size);
}

bool copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t size) {
  char block[64 << 10];
  for (uint64_t done = 0; done < size;) {
    size_t wanted = size - done < sizeof block ? size - done : sizeof block;
    errno = ENODATA;
    ssize_t got = pread(from, block, wanted, (off_t)(from_offset + done));
    if (got <= 0 || !write_at(to, block, got, to_offset + done))
      return false;
    done += got;
  }
  return true;
}

bool copy_file(const char *from, const char *to) {
  int in = open(from, O_RDONLY | O_CLOEXEC);
  if (in < 0)
    return false;
  int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  bool done = out >= 0 && copy_range(in, 0, out, 0, lseek(in, 0, SEEK_END));
  close(in);
  return out >= 0 && close(out) == 0 && done;
}

char *path_join(const char *folder, const char *name) {
  return formatted("%s/%s", folder, name);
}

bool make_folders(const char *path) {
  errno = -sys_make_directories(path);
  return !errno;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

bool remove_tree(const char *path) {
  return nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0;
}

bool is_trace(const char *path) {
  char file[PATH_MAX + 16];
  snprintf(file, sizeof file, "%s/" METADATA_FILE, path);
  return access(file, F_OK) == 0;
}
