/* Files and folders; see files.h. */
#include "tools/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool copy_file(const char *from, const char *to) {
  int in = open(from, O_RDONLY | O_CLOEXEC);
  if (in < 0)
    return false;
  int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  char bytes[4096];
  ssize_t size = -1;
  while (out >= 0 && (size = read(in, bytes, sizeof bytes)) > 0 && write_all(out, bytes, size))
    continue;
  close(in);
  return out >= 0 && close(out) == 0 && size == 0;
}

char *path_join(const char *folder, const char *name) {
  char *path;
  return must_have(asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path);
}

bool make_folders(const char *path) {
  char *copy = strdup(path);
  if (!copy)
    return false;
  /* Whatever fails on the way makes the last step fail too. */
  for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(copy, 0777);
    *slash = '/';
  }
  free(copy);
  return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

bool remove_tree(const char *path) {
  return nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0;
}
