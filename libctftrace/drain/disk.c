/* Works out the file system's reserve. */
#include "libctftrace/drain/disk.h"

#include "common/base/sys.h"
#include "libctftrace/ring/layout.h"

uint64_t disk_allowance(int fd) {
  struct space space = sys_space(fd);
  return space.free - smaller(space.free, smaller(1ULL << 30, space.total / 10));
}
