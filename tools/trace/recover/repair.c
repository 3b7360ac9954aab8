/* Cuts stream files back to their last whole packet. */
#include "tools/trace/recover/repair.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libctftrace/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "tools/cli/message.h"

static bool repair_file(int dir, const char *name, void *repaired) {
  int fd = *name == '.' ? -1 : openat(dir, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  struct packet_head head;
  struct stat status;
  if (fd < 0)
    return true;
  uint64_t size = fstat(fd, &status) ? 0 : status.st_size, end = 0;
  while (pread(fd, &head, sizeof head, (off_t)end) == sizeof head && head.magic == CTF_MAGIC &&
         head.packet_size / 8 >= sizeof head && head.packet_size / 8 <= size - end)
    end += head.packet_size / 8;
  if (end && end < size && ftruncate(fd, (off_t)end) == 0) {
    complain("%s: cut back to its last whole packet", name);
    ++*(int *)repaired;
  }
  close(fd);
  return true;
}

int repair_trace(const char *folder, const char *key_file) {
  (void)key_file;
  int dir = open(folder, O_PATH | O_CLOEXEC), repaired = 0;
  int mark = openat(dir, UNFINISHED_FILE, O_RDONLY | O_CLOEXEC);
  if (mark < 0 || flock(mark, LOCK_EX | LOCK_NB) == 0)
    sys_list(dir, ".", repair_file, &repaired);
  sys_close(&mark);
  sys_close(&dir);
  return repaired;
}
