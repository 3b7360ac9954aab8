/* Calls the functions that preload/interpose/rare.h wraps, in an empty working directory. A call
 * that takes a path is given "missing/" and its own name. It is built in the same ways as calls.c.
 */
#include <aio.h>
#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <mntent.h>
#include <mqueue.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nl_types.h>
#include <pty.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/fanotify.h>
#include <sys/fsuid.h>
#include <sys/inotify.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/quota.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/swap.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <termios.h>
#include <utime.h>
#include <utmp.h>
#include <wordexp.h>

#include "tests/preload/hosts/host.h"

#if __GLIBC_PREREQ(2, 36)
#include <sys/pidfd.h>
#endif

int pivot_root(const char *new_root, const char *put_old);

#define FAILS(function, ...) CHECK(function("missing/" #function, ##__VA_ARGS__) == -1)
#define FAILS_AT(function, ...) CHECK(function(AT_FDCWD, "missing/" #function, ##__VA_ARGS__) == -1)
#define GIVES_NULL(function, ...) CHECK(!function("missing/" #function, ##__VA_ARGS__))

static volatile size_t room_size = PATH_MAX;
static char room[PATH_MAX] __attribute__((aligned(8)));

static void change_attributes(void) {
  FAILS(chown, 1, -1);
  FAILS(lchown, -1, 4000000000U);
  FAILS_AT(fchownat, 3, 4, AT_SYMLINK_NOFOLLOW);
  FAILS(lchmod, 0600);
  FAILS_AT(fchmodat, 0640, 0);
  FAILS(euidaccess, R_OK);
  FAILS(utime, NULL);
  FAILS(utimes, NULL);
  FAILS(lutimes, NULL);
  FAILS_AT(futimesat, NULL);
  FAILS_AT(utimensat, NULL, 0);
  FAILS(getxattr, "user.a", room, 1);
  FAILS(lgetxattr, "user.a", room, 1);
  FAILS(setxattr, "user.a", room, 1, 0);
  FAILS(lsetxattr, "user.a", room, 1, 0);
  FAILS(listxattr, room, 1);
  FAILS(llistxattr, room, 1);
  FAILS(removexattr, "user.a");
  FAILS(lremovexattr, "user.a");
  FAILS(statfs, (void *)room);
  FAILS(statvfs, (void *)room);
  FAILS(ftok, 1);
  FAILS(pathconf, _PC_NAME_MAX);
  errno = EDOM;
  CHECK(pathconf(".", _PC_ASYNC_IO) == -1 && errno == EDOM);
  FAILS_AT(name_to_handle_at, (void *)room, &(int){0}, 0);
  CHECK(inotify_add_watch(-1, "missing/inotify_add_watch", IN_MODIFY) == -1);
  CHECK(fanotify_mark(-1, FAN_MARK_ADD, FAN_OPEN, AT_FDCWD, "missing/fanotify_mark") == -1);
}

static int visit(const char *path, const struct stat *status, int kind) {
  return !path || !status || !kind;
}

static int visit_with_place(const char *path, const struct stat *status, int kind,
                            struct FTW *place) {
  return !place || visit(path, status, kind);
}

static void walk(void) {
  struct dirent **names;
  FAILS(mknod, S_IFIFO | 0600, 0);
  FAILS_AT(mknodat, S_IFIFO | 0600, 0);
  FAILS(mkfifo, 0600);
  FAILS_AT(mkfifoat, 0600);
  CHECK(symlinkat("missing/symlinkat", AT_FDCWD, "missing/link") == -1);
  /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.mktemp): the name is not used. */
  CHECK(mkdtemp((char[]){"aXXXXXX"}) && *mktemp((char[]){"bXXXXXX"}) && getcwd(room, room_size));
  free(tempnam(".", "c"));
  GIVES_NULL(realpath, room);
  GIVES_NULL(canonicalize_file_name);
  FAILS(scandir, &names, NULL, NULL);
  FAILS_AT(scandirat, &names, NULL, NULL);
  FAILS(ftw, visit, 1);
  FAILS(nftw, visit_with_place, 1, 0);
  CHECK(glob("missing/glob", 0, NULL, &(glob_t){0}) == GLOB_NOMATCH);
  CHECK(fts_close(fts_open((char *[]){"missing/fts_open", NULL}, FTS_PHYSICAL, NULL)) == 0);
}

static void use_mounts(void) {
  CHECK(mount("source", "missing/mount", "tmpfs", MS_RDONLY, NULL) == -1);
  FAILS(umount);
  FAILS(umount2, MNT_DETACH);
  FAILS(pivot_root, "missing/old");
  FAILS(swapon, 0);
  FAILS(swapoff);
  FAILS(acct);
  CHECK(quotactl(QCMD(Q_GETFMT, USRQUOTA), "missing/quotactl", 0, room) == -1);
#if __GLIBC_PREREQ(2, 36)
  FAILS_AT(open_tree, 0);
  FAILS_AT(fspick, 0);
  FAILS(fsopen, ~0U);
  CHECK(fsmount(-1, 0, 0) == -1 &&
        fsconfig(-1, FSCONFIG_SET_STRING, "password", "secret", 0) == -1);
  FAILS_AT(move_mount, AT_FDCWD, "missing/target", 0);
  FAILS_AT(mount_setattr, 0, (void *)room, 0);
#endif
}

/* The names are malformed, so that no object of the machine is touched. */
static void use_shared_objects(void) {
  FAILS(mq_open, O_RDWR | O_CREAT, 0640, NULL);
  FAILS(mq_unlink);
  FAILS(shm_unlink);
  FAILS(sem_unlink);
  GIVES_NULL(sem_open, O_CREAT, 0640, 1);
  CHECK(mq_close(-1) == -1 && catopen("missing/catopen", 0) == (nl_catd)-1);
}

static void make_descriptors(void) {
  int master, slave;
  CHECK(close(posix_openpt(O_RDWR | O_NOCTTY)) == 0 && close(getpt()) == 0);
  CHECK(openpty(&master, &slave, NULL, NULL, NULL) == 0 && write(slave, "abc", 3) == 3);
  pid_t child = fork();
  if (!child)
    _exit(login_tty(slave) || write(STDOUT_FILENO, "de", 2) != 2 || fcntl(slave, F_GETFD) != -1 ||
          tcgetsid(STDIN_FILENO) != getpid());
  reap(child);
  CHECK(fanotify_init(~0U, 0) == -1 && open_by_handle_at(-1, (void *)room, O_RDONLY) == -1);
  CHECK(endmntent(setmntent("table", "w")) == 1);
#if __GLIBC_PREREQ(2, 36)
  pidfd_getfd(pidfd_open(getpid(), 0), master, 0);
#endif
}

static void pass_descriptor(void) {
  int ends[2], fd = open("passed", O_WRONLY | O_CREAT, 0600);
  union {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(sizeof fd)];
  } control = {
      {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  struct msghdr message = {.msg_iov = &(struct iovec){room, 1},
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof control};
  memcpy(CMSG_DATA(&control.head), &fd, sizeof fd);
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && sendmsg(ends[0], &message, 0) == 1);
  CHECK(recvmsg(ends[1], &message, 0) == 1);
  memcpy(&fd, CMSG_DATA(&control.head), sizeof fd);
  CHECK(write(fd, "seven", 5) == 5 && dprintf(fd, "%d", 67) == 2);
}

static void set_options(void) {
  int fd = socket(AF_INET, SOCK_STREAM, 0), value = 7;
  CHECK(setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &value, sizeof value) == 0);
  CHECK(getsockopt(fd, SOL_SOCKET, SO_TYPE, &value, &(socklen_t){sizeof value}) == 0);
  CHECK(setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, (void *)1, sizeof value) == -1);
  CHECK(getsockopt(fd, SOL_SOCKET, SO_TYPE, &value, (void *)1) == -1);
}

/* No object is open, so nothing waits. */
static void use_no_object(void) {
  struct timespec past = {0};
  CHECK(tee(-1, -1, 1, 0) == -1 && vmsplice(-1, &(struct iovec){room, 1}, 1, 0) == -1);
  CHECK(eventfd_read(-1, (void *)room) == -1 && eventfd_write(-1, 1) == -1);
  CHECK(mq_receive(-1, room, 1, NULL) == -1 && mq_timedreceive(-1, room, 1, NULL, &past) == -1);
  CHECK(mq_send(-1, room, 1, 0) == -1 && mq_timedsend(-1, room, 1, 0, &past) == -1);
  CHECK(lockf(-1, F_LOCK, 5) == -1 && syncfs(-1) == -1 && tcdrain(-1) == -1);
  CHECK(fallocate(-1, 0, 3, 5) == -1 && posix_fallocate(-1, 3, 5) == EBADF);
  CHECK(sync_file_range(-1, 3, 5, 0) == -1 && msync((void *)1, 1, MS_SYNC) == -1);
  CHECK(semop(-1, (void *)room, 1) == -1 && semtimedop(-1, (void *)room, 1, &past) == -1);
  CHECK(msgsnd(-1, room, 1, 0) == -1 && msgrcv(-1, room, 1, 0, 0) == -1);
  CHECK(gai_suspend((const struct gaicb *[]){NULL}, 1, &past) == EAI_ALLDONE);
  CHECK(getnameinfo(&(struct sockaddr){0}, sizeof(struct sockaddr), room, 1, NULL, 0,
                    NI_NUMERICHOST));
}

static void transfer_in_background(void) {
  struct aiocb request = {.aio_fildes = open("passed", O_RDONLY), .aio_buf = room, .aio_nbytes = 0};
  for (int i = 0; i < 2; i++) {
    CHECK((i ? aio_write : aio_read)(&request) == 0);
    do
      aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
    while (aio_error(&request) == EINPROGRESS);
  }
}

static void send_to_two_peers(void) {
  int fds[2];
  struct sockaddr_storage names[2];
  struct mmsghdr messages[2];
  for (int i = 0; i < 2; i++) {
    messages[i].msg_hdr = (struct msghdr){&names[i], sizeof names[i]};
    fds[i] = socket(AF_UNIX, SOCK_DGRAM, 0);
    CHECK(bind(fds[i], &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) == 0);
    CHECK(getsockname(fds[i], (void *)&names[i], &messages[i].msg_hdr.msg_namelen) == 0);
  }
  CHECK(sendmmsg(fds[0], messages, 2, 0) == 2 && sendmmsg(fds[1], messages, 1, 0) == 1);
  CHECK(recvmmsg(fds[0], messages, 2, 0, NULL) == 2);
}

static void ignore(int signal) {
  (void)signal;
}

int __xpg_sigpause(
    int signal); /* NOLINT(bugprone-reserved-identifier): sigpause() is deprecated. */

static void wait_for_signals(void) {
  sigset_t only, none;
  int got;
  CHECK(!sigemptyset(&none) && !sigemptyset(&only) && !sigaddset(&only, SIGALRM));
  CHECK(signal(SIGALRM, ignore) != SIG_ERR && !sigprocmask(SIG_BLOCK, &only, NULL));
  CHECK(!raise(SIGALRM) && !sigwait(&only, &got) && got == SIGALRM);
  CHECK(!raise(SIGALRM) && sigwaitinfo(&only, NULL) == SIGALRM);
  CHECK(sigtimedwait(&only, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
  CHECK(!raise(SIGALRM) && sigsuspend(&none) == -1);
  CHECK(!raise(SIGALRM) && __xpg_sigpause(SIGALRM) == -1);
  CHECK(!sigprocmask(SIG_UNBLOCK, &only, NULL));
  ualarm(10000, 10000);
  CHECK(pause() == -1);
  ualarm(0, 0);
}

static int end_at_once(void *unused) {
  return !!unused;
}

static void share_directory(void) {
  static char stack[1 << 18] __attribute__((aligned(16)));
  waitpid(clone(end_at_once, stack + sizeof stack, CLONE_FS | SIGCHLD, NULL), NULL, 0);
}

static void spawn(void) {
  posix_spawn_file_actions_t actions;
  CHECK(posix_spawn_file_actions_init(&actions) == 0);
  CHECK(!posix_spawn_file_actions_addopen(&actions, 0, "missing/posix_spawn_file_actions_addopen",
                                          0, 0));
#if __GLIBC_PREREQ(2, 29)
  CHECK(!posix_spawn_file_actions_addchdir_np(&actions,
                                              "missing/posix_spawn_file_actions_addchdir_np"));
#endif
  CHECK(wordexp("a b", &(wordexp_t){0}, 0) == 0);
#if __GLIBC_PREREQ(2, 39)
  int fd;
  char *arguments[] = {"true", NULL};
  CHECK(pidfd_spawn(&fd, "missing/pidfd_spawn", NULL, NULL, arguments, environ) != 0);
  if (!pidfd_spawnp(&fd, "true", NULL, NULL, arguments, (char *[]){NULL}))
    reap(pidfd_getpid(fd));
#endif
}

static void stay_the_same_user(void) {
  uid_t user = getuid();
  gid_t group = getgid();
  CHECK(!setuid(user) && !seteuid(user) && !setreuid(-1, user) && !setresuid(-1, -1, user));
  CHECK(!setgid(group) && !setegid(group) && !setregid(-1, group) && !setresgid(-1, -1, group));
  CHECK((uid_t)setfsuid(user) == user && (gid_t)setfsgid(group) == group);
  CHECK(setgroups(1, &group) == initgroups("no such user", group));
}

int main(void) {
  change_attributes();
  walk();
  use_mounts();
  use_shared_objects();
  make_descriptors();
  pass_descriptor();
  set_options();
  wait_for_signals(); /* While there is no other thread to take them. */
  use_no_object();
  send_to_two_peers();
  spawn();
  stay_the_same_user();
  share_directory();
  transfer_in_background();
  return 0;
}
