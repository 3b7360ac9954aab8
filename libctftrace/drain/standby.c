/* The standby's life; see standby.h. */
#include "libctftrace/drain/standby.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/ring/file_lock.h"
#include "libctftrace/session/requests.h"

static int end_at_once(void *unused) {
  (void)unused;
  return 0;
}

/* The kernel refuses a thread to a process whose children go to another pid namespace. */
static bool can_start_thread(void) {
  _Alignas(16) char stack[512];
  uint64_t all = UINT64_MAX, mask = 0;
  if (sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask))
    return false;
  int saved_errno = errno;
  int thread = __clone(end_at_once, stack + sizeof stack,
                       CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK | CLONE_FILES, NULL);
  errno = saved_errno;
  signals_restore(mask);
  return thread > 0;
}

/* After unshare(CLONE_NEWPID) the next child is the init of that namespace, which ends with it. */
bool children_share_pid_namespace(void) {
  char own[32] = "", theirs[32] = "";
  if (sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid", own, sizeof own - 1) <= 0)
    return false;
  /* The link leads nowhere until that init starts. gVisor, and Linux before 4.12, lack it. */
  if (sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid_for_children", theirs,
               sizeof theirs - 1) == -ENOENT)
    return can_start_thread();
  return !strcmp(own, theirs);
}

void *standby_hold_off(const struct recording *recording) {
  int fd = recording_lock_file(recording, LOCK_ATTENDANT);
  void *page = fd < 0 || lock_byte(fd, F_OFD_SETLK, F_WRLCK, LOCK_ATTENDANT)
                   ? NULL
                   : sys_map(NULL, page_size(), PROT_NONE, MAP_SHARED, fd, 0);
  if (page)
    pages_keep_from_children(page, page_size());
  sys_close(&fd);
  return page;
}

static int wait_for_lock(int fd, int byte) {
  int error;
  while ((error = lock_byte(fd, F_OFD_SETLKW, F_WRLCK, byte)) == -EINTR)
    continue;
  return error;
}

/* The lock lasts until the standby ends. */
static bool take_for_good(const struct drain *drain, int lock) {
  const struct recording *recording = drain->recording;
  int fd =
      recording->config->has_lock_files ? recording_lock_file(recording, lock) : drain->journal_fd;
  return !wait_for_lock(fd, lock);
}

bool standby_await(struct drain *drain, const char *path, int maker, int output) {
  while (sys_call(SYS_read, maker, &(char){0}, 1) == -EINTR)
    continue;
  sys_close(&maker);
  if (recording_open(drain->recording, path, ACCESS_LOOK)) {
    recording_remove_abandoned(path);
    return false;
  }
  if (drain_open(drain))
    return false;
  drain->output_fd = output;
  if (!drain->recording->config->external)
    members_hold(drain);
  return take_for_good(drain, LOCK_STANDBY) && take_for_good(drain, LOCK_ATTENDANT) &&
         !LOAD(drain->journal->is_removed);
}

bool standby_is_ready(const struct recording *recording) {
  int fd = recording_lock_file(recording, LOCK_STANDBY);
  bool is_ready = fd >= 0 && lock_byte(fd, F_OFD_GETLK, F_RDLCK, LOCK_STANDBY) == F_WRLCK;
  sys_close(&fd);
  return is_ready;
}

/* The kernel grants the lock once the last process has left. It is given back at once, as a program
 * that is expected may yet need it. */
static void *watch_members(void *context) {
  struct drain *drain = context;
  while (!wait_for_lock(drain->journal_fd, LOCK_MEMBERS)) {
    lock_byte(drain->journal_fd, F_OFD_SETLK, F_UNLCK, LOCK_MEMBERS);
    wakeup_post(&drain->page->wakeup);
    sleep_ns(2 * MILLISECOND);
  }
  return NULL;
}

int standby_drain(struct drain *drain, uint64_t (*tend)(struct drain *drain)) {
  pthread_t watcher;
  bool is_watched = false;
  drain_attend(drain);
  for (bool is_first = true;; is_first = false) {
    uint32_t ticket = wakeup_ticket(&drain->page->wakeup);
    int error = drain_lock(drain, UINT64_MAX);
    if (error || drain->journal->ended)
      return error;
    if (is_first && drain_sends(drain))
      drain_restart(drain);
    if (drain_shut(drain))
      return drain_finish(drain, DIED_UNSEEN);
    uint64_t idle_ns = drain_step(drain, is_first);
    if (tend)
      idle_ns = smaller(idle_ns, tend(drain));
    drain_unlock(drain);
    if (is_first)
      is_watched = pthread_create(&watcher, NULL, watch_members, drain) == 0;
    wakeup_wait(&drain->page->wakeup, ticket,
                is_watched ? idle_ns : smaller(idle_ns, 20 * MILLISECOND));
  }
}
