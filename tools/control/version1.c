/* A buffer of version 1 is a file ctftrace-DIRECTORY-PID-RANDOM, or a System V segment. The page of
 * a `record` is ctftrace-DIRECTORY-page-RANDOM, or a dotfile in the trace directory. */
#include "tools/control/version1.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/base/text.h"
#include "common/elf/dynamic.h"
#include "libctftrace/ring/file_lock.h"
#include "tools/util/amounts.h"
#include "tools/util/message.h"

struct search {
  uint64_t directory_id;
  void (*visit)(struct v1_found *found, void *context);
  void *context;
};

static bool is_of_directory(const char *name, uint64_t directory_id) {
  char prefix[32] = SHARED_FILE_PREFIX;
  if (directory_id)
    snprintf(prefix, sizeof prefix, SHARED_FILE_PREFIX "%016llx-",
             (unsigned long long)directory_id);
  return starts_with(name, prefix) && strlen(name) < 64;
}

/* Where that fails, the page is one that nobody holds. */
static struct v1_page read_page(int dir, const char *name) {
  struct v1_page page = {0};
  int fd = sys_open(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
  if (fd < 0 || read(fd, &page, sizeof page) != sizeof page || page.magic != V1_PAGE_MAGIC)
    page = (struct v1_page){0};
  sys_close(&fd);
  return page;
}

static bool launcher_lives(const struct v1_header *header) {
  char path[96];
  snprintf(path, sizeof path, SHARED_MEMORY_DIR "/%.63s", header->page_name);
  return header->external && read_page(AT_FDCWD, path).launcher & FUTEX_TID_MASK;
}

static bool visit_file(int dir, const char *name, void *context) {
  const struct search *search = context;
  struct stat status;
  if (!is_of_directory(name, search->directory_id) || strstr(name, "-page-") ||
      fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
    return true;
  struct v1_found found = {.old.fd = sys_open(dir, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0),
                           .user = status.st_uid};
  snprintf(found.path, sizeof found.path, SHARED_MEMORY_DIR "/%.63s", name);
  found.error = found.old.fd;
  if (found.old.fd >= 0) {
    found.lives = lock_byte(found.old.fd, F_OFD_GETLK, F_WRLCK, V1_LOCK_OWNER) != F_UNLCK;
    found.old.size = sys_file_size(found.old.fd);
    found.error = v1_read_header(&found.old);
  }
  if (!found.error)
    found.lives |= launcher_lives(&found.old.header);
  /* Its process died while it made the file. */
  if (found.error == -EAGAIN && !lock_byte(found.old.fd, F_OFD_SETLK, F_WRLCK, V1_LOCK_OWNER) &&
      v1_read_header(&found.old) == -EAGAIN)
    version1_remove(&found);
  if (found.error != -EAGAIN && found.error != -ENOENT)
    search->visit(&found, search->context);
  sys_close(&found.old.fd);
  return true;
}

static void visit_segment(int segment, uint32_t user, void *context) {
  const struct search *search = context;
  struct v1_found found = {.old = {.fd = -1, .segment = segment}, .user = user};
  struct shmid_ds status;
  if (shmctl(segment, IPC_STAT, &status) != 0 || !(found.old.whole = segment_attach(segment)))
    return;
  snprintf(found.path, sizeof found.path, "System V segment %d", segment);
  found.old.size = status.shm_segsz;
  found.lives = segment_owner_lives(segment);
  if (!v1_read_header(&found.old) &&
      (!search->directory_id || search->directory_id == found.old.header.directory_id)) {
    found.lives |= launcher_lives(&found.old.header);
    search->visit(&found, search->context);
  }
  shmdt(found.old.whole);
}

void version1_find(uint64_t directory_id, void (*visit)(struct v1_found *found, void *context),
                   void *context) {
  struct search search = {directory_id, visit, context};
  sys_list(AT_FDCWD, SHARED_MEMORY_DIR, visit_file, &search);
  segments_find(directory_id, visit_segment, &search);
}

struct listing {
  buffer_visitor *visit;
  void *context;
};

static void list_one(struct v1_found *found, void *context) {
  const struct listing *listing = context;
  struct found_buffer listed = {.name = base_name(found->path), .lives = found->lives};
  if (found->error)
    return;
  v1_translate(&found->old, NULL, false, &listed.buffer);
  if (!listing->visit(&listed, listing->context))
    buffer_close(&listed.buffer);
}

void version1_visit(uint64_t directory_id, buffer_visitor *visit, void *context) {
  version1_find(directory_id, list_one, &(struct listing){visit, context});
}

/* Another drain's attachment of a segment counts as life. */
bool version1_claim(const struct v1_found *found) {
  int fd = found->old.fd;
  return fd < 0 || (!lock_byte(fd, F_OFD_SETLK, F_WRLCK, V1_LOCK_DRAIN) && !sys_is_deleted(fd));
}

void version1_remove(const struct v1_found *found) {
  if (found->old.whole)
    segment_remove(found->old.segment);
  else
    unlink(found->path);
}

struct sweep {
  uint64_t directory_id;
  bool is_in_use; /* A process of the directory lives, and its children will look for the page. */
};

static void note_life(struct v1_found *found, void *sweep) {
  ((struct sweep *)sweep)->is_in_use |= found->lives;
}

static bool remove_page(int dir, const char *name, void *context) {
  const struct sweep *sweep = context;
  struct stat status;
  bool is_page = (is_of_directory(name, sweep->directory_id) && strstr(name, "-page-")) ||
                 starts_with(name, ".ctftrace-page-") ||
                 (starts_with(name, ".recording-") && !sweep->is_in_use);
  if (!is_page || fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      (!sweep->directory_id && status.st_uid != geteuid()))
    return true;
  struct v1_page page = read_page(dir, name);
  if (page.magic && !(page.launcher & FUTEX_TID_MASK) && unlinkat(dir, name, 0) == 0 &&
      page.untraced)
    warning("%s not traced, such as %.255s", as_count(page.untraced, "process", "es").text,
            page.untraced_why);
  return true;
}

void version1_remove_pages(uint64_t directory_id, const char *output) {
  struct sweep sweep = {directory_id, false};
  version1_find(directory_id, note_life, &sweep);
  sys_list(AT_FDCWD, SHARED_MEMORY_DIR, remove_page, &sweep);
  if (output)
    sys_list(AT_FDCWD, output, remove_page, &sweep);
}

int version1_open_image(struct buffer *buffer, int fd) {
  struct v1_buffer old = {.fd = fd, .size = sys_file_size(fd)};
  int error = v1_read_header(&old);
  if (!error)
    v1_translate(&old, NULL, true, buffer);
  return error;
}
