/* Locks between processes; see file_lock.h. */
#include "libctftrace/ring/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "common/base/sys.h"

static bool has_used_flock;

bool locks_whole_files(void) {
  return __atomic_load_n(&has_used_flock, __ATOMIC_RELAXED);
}

/* The shared lock comes first, so that those who only ask about a writer never meet each other. */
static int lock_in_the_way(int fd, int type) {
  long error = sys_call(SYS_flock, fd, LOCK_SH | LOCK_NB);
  if (error)
    return error == -EAGAIN ? F_WRLCK : (int)error;
  if (type == F_WRLCK)
    error = sys_call(SYS_flock, fd, LOCK_EX | LOCK_NB);
  sys_call(SYS_flock, fd, LOCK_UN);
  return error ? F_RDLCK : F_UNLCK;
}

static int lock_whole_file(int fd, int command, int type) {
  __atomic_store_n(&has_used_flock, true, __ATOMIC_RELAXED);
  if (command == F_OFD_GETLK)
    return lock_in_the_way(fd, type);
  int operation = type == F_UNLCK ? LOCK_UN : type == F_RDLCK ? LOCK_SH : LOCK_EX;
  return (int)sys_call(SYS_flock, fd, operation | (command == F_OFD_SETLK ? LOCK_NB : 0));
}

int lock_byte(int fd, int command, int type, int byte) {
  struct flock64 lock = {.l_type = (short)type, .l_start = byte, .l_len = 1};
#ifdef SYS_fcntl64
  long error = sys_call(SYS_fcntl64, fd, command, &lock);
#else
  long error = sys_call(SYS_fcntl, fd, command, &lock);
#endif
  if (error == -EINVAL)
    return lock_whole_file(fd, command, type);
  return error ? (int)error : command == F_OFD_GETLK ? lock.l_type : 0;
}
