/* One row for each system call that takes a path, makes a descriptor, moves bytes, sets a socket's
 * option or changes the user. Each gives the event of the function that it stands for. */
#include "preload/events/raw_calls.h"

#include "preload/events/addresses.h"
#include "preload/events/io.h"
#include "preload/follow/confinement.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_DESCRIPTOR_EVENTS)
USE_RARE_EVENTS(LIBC_SPECIAL_DESCRIPTOR_EVENTS)
USE_RARE_EVENTS(LIBC_TRANSFER_EVENTS)
USE_RARE_EVENTS(LIBC_RARE_TRANSFER_EVENTS)
USE_RARE_EVENTS(LIBC_PATH_EVENTS)
USE_RARE_EVENTS(LIBC_ATTRIBUTE_EVENTS)
USE_RARE_EVENTS(LIBC_TREE_EVENTS)
USE_RARE_EVENTS(LIBC_MOUNT_EVENTS)
USE_RARE_EVENTS(LIBC_SOCKET_EVENTS)
USE_RARE_EVENTS(LIBC_OPTION_EVENTS)
USE_RARE_EVENTS(LIBC_USER_EVENTS)

FORWARDED(long, syscall, (long, ...));

/* Older headers lack these. Since Linux 5.1 a call has one number on all machines, but for a base.
 */
#define NEW_CALL(number) (SYS_close_range - 436 + (number))
enum {
  IO_URING_SETUP = NEW_CALL(425),
  OPEN_TREE = NEW_CALL(428),
  MOVE_MOUNT,
  FSOPEN,
  FSCONFIG,
  FSMOUNT,
  FSPICK,
  PIDFD_OPEN,
  OPENAT2 = NEW_CALL(437),
  PIDFD_GETFD,
  FACCESSAT2,
  MOUNT_SETATTR = NEW_CALL(442),
  LANDLOCK_CREATE_RULESET = NEW_CALL(444),
  MEMFD_SECRET = NEW_CALL(447),
  FCHMODAT2 = NEW_CALL(452),
  UTIMENSAT_TIME64 = NEW_CALL(412), /* Only on 32-bit machines. */
  RECVMMSG_TIME64 = NEW_CALL(417),
};

static __attribute__((noinline)) long forward(long number, const long *a) {
  bool must_follow_up = before_confinement(number, a[0], a[1], a[2]);
  long ret = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  if (must_follow_up)
    after_confinement(number);
  return ret;
}

enum { WORDS_IN_64_BITS = 64 / __WORDSIZE };

/* The offset of preadv() and pwritev(), whose low word comes first. */
static int64_t vector_offset(const long *a) {
  return WORDS_IN_64_BITS == 1 ? a[3] : (int64_t)((uint64_t)a[4] << 32 | (unsigned long)a[3]);
}

/* Any other argument of 64 bits. */
static int64_t wide(const long *a, int index) {
#if defined(__ARM_EABI__) || (defined(__powerpc__) || defined(__mips__)) && !defined(__LP64__)
  index += index % 2;
#endif
  int64_t value;
  __builtin_memcpy(&value, &a[index], sizeof value);
  return value;
}

/* The commands of bpf() that return a descriptor. */
static bool bpf_makes_descriptor(long command) {
  static const uint8_t commands[] = {0, 5, 7, 13, 14, 17, 18, 19, 28, 30, 32, 33, 36};
  for (size_t i = 0; i < sizeof commands; i++)
    if ((int)command == commands[i])
      return true;
  return false;
}

/* With this flag, what io_uring_setup() returns is no descriptor. */
static bool is_registered_only(const uint32_t *parameters) {
  enum { FLAGS_INDEX = 2, REGISTERED_FD_ONLY = 1 << 15 };
  return is_readable(parameters, (FLAGS_INDEX + 1) * sizeof *parameters) &&
         parameters[FLAGS_INDEX] & REGISTERED_FD_ONLY;
}

/* The arguments, by their index. */
#define INT(i) (int)a[i]
#define POINTER(i) (void *)a[i]
#define SIZE(i) (unsigned long)a[i]
#define ID(i) id_of(a[i])
#define STRING(i) string_after(error, POINTER(i))
#define MAYBE_STRING(i) string_if_readable(POINTER(i))
#define BESIDE(i, answer) string_beside(error, POINTER(i), POINTER(answer), SIZE((answer) + 1))
#define AT(i) INT(i), STRING((i) + 1)
#define ENDS(i) error ? -1 : ((int *)a[i])[0], error ? -1 : ((int *)a[i])[1]
#define OPENS(path, flags, mode) STRING(path), INT(flags), takes_mode(INT(flags)) ? INT(mode) : 0

#define FORWARD forward(number, a)
#define RETURN_RAW(event, call, ...)                                           \
  MAKE_RARE_CALL(caller, event, call, ret, ERRNO_IF(ret == -1), ##__VA_ARGS__) \
  return ret
#define RAW(name, event, ...) \
  case name:                  \
    RETURN_RAW(event, FORWARD, __VA_ARGS__)
/* `then` runs after a call that succeeded, and may use its result as `made`. */
#define RAW_THEN(name, event, then, ...) \
  case name:                             \
    RETURN_RAW(event, IF_MADE((int)FORWARD, then), ##__VA_ARGS__)
/* For a call that has the name of its event. */
#define SAME(event, ...) RAW(SYS_##event, event, __VA_ARGS__)
#define SAME_THEN(event, then, ...) RAW_THEN(SYS_##event, event, then, ##__VA_ARGS__)

#define OPENED_AT(flags) name_opened(made, INT(0), POINTER(1), flags)
#define COPIED ctftrace_hook_copied(made, INT(0))
#define ACQUIRED name_acquired(made, caller)
#define PIPE_MADE name_pair(POINTER(0), DESCRIPTOR_PIPE, "pipe")
#define GIVEN(i) given_address(text, error, POINTER(i), (socklen_t)a[(i) + 1])
#define INODE(i, end) inode_of(error ? -1 : ((int *)a[i])[end])
#define MOVED(i, j) name_moved(POINTER(i), POINTER(j))
#define ACCEPT(event, flags) \
  SAME_THEN(event, peer = name_peer(text, made, INT(0)), INT(0), peer, flags, inode_of(ret))
#define RECVMMSG(name)                                                                       \
  case name:                                                                                 \
    batch = batch_to_receive(INT(0), POINTER(1), a[2], INT(3));                              \
    RETURN_RAW(recvmmsg, IF_MADE((int)FORWARD, name_all_received(POINTER(1), made, caller)), \
               INT(0), INT(3), BATCH_FIELDS(caller))
#define FCNTL(name)                                                                     \
  case name:                                                                            \
    RETURN_RAW(fcntl, THEN(FORWARD, after_fcntl(made, INT(0), INT(1))), INT(0), INT(1), \
               fcntl_number(INT(1), POINTER(2)))
#define CHANGES_OF_USER(suffix)                               \
  RAW(SYS_setuid##suffix, setuid, ID(0));                     \
  RAW(SYS_setgid##suffix, setgid, ID(0));                     \
  RAW(SYS_setfsuid##suffix, setfsuid, ID(0));                 \
  RAW(SYS_setfsgid##suffix, setfsgid, ID(0));                 \
  RAW(SYS_setreuid##suffix, setreuid, ID(0), ID(1));          \
  RAW(SYS_setregid##suffix, setregid, ID(0), ID(1));          \
  RAW(SYS_setresuid##suffix, setresuid, ID(0), ID(1), ID(2)); \
  RAW(SYS_setresgid##suffix, setresgid, ID(0), ID(1), ID(2)); \
  RAW(SYS_setgroups##suffix, setgroups, (unsigned)a[0])

long traced_raw_call(long number, const long a[6], const void *caller) {
  struct rare_call rare;
  long ret;
  int error;
  char text[ADDRESS_TEXT], array[ADDRESS_TEXT];
  const char *peer = "", *chosen = "";
  struct connecting connecting;
  struct batch batch;
  socklen_t limit;
  /* clang-format off */
  switch (number) {
  /* Descriptors. */
  SAME_THEN(openat, OPENED_AT(INT(2)), INT(0), OPENS(1, 2, 3));
  RAW_THEN(OPENAT2, openat2, OPENED_AT((int)how_after(0, POINTER(2)).flags), AT(0),
           HOW_FIELDS(POINTER(2)));
  SAME_THEN(open_by_handle_at, ACQUIRED, INT(0), INT(2));
  SAME_THEN(memfd_create, LABELLED("memfd", POINTER(0)), STRING(0), INT(1));
  SAME_THEN(mq_open, LABELLED("queue", POINTER(0)), OPENS(0, 1, 2));
  SAME(mq_unlink, STRING(0));
  SAME_THEN(pipe2, PIPE_MADE, ENDS(0), INT(1), INODE(0, 0));
  SAME_THEN(dup, COPIED, INT(0), 0);
  SAME_THEN(dup3, COPIED, INT(0), INT(2));
  RAW_THEN(SYS_eventfd2, eventfd, UNNAMED("eventfd"), INT(1));
  RAW_THEN(SYS_signalfd4, signalfd, UNNAMED("signalfd"), INT(3));
  SAME_THEN(timerfd_create, UNNAMED("timerfd"), INT(1));
  SAME_THEN(inotify_init1, UNNAMED("inotify"), INT(0));
  SAME_THEN(fanotify_init, UNNAMED("fanotify"), INT(0));
  SAME_THEN(epoll_create1, UNNAMED("epoll"), INT(0));
  SAME_THEN(perf_event_open, UNNAMED("perf_event"));
  SAME_THEN(userfaultfd, UNNAMED("userfaultfd"));
  RAW_THEN(MEMFD_SECRET, memfd_secret, UNNAMED("memfd_secret"));
  RAW_THEN(PIDFD_OPEN, pidfd_open, UNNAMED("pidfd"), INT(0), INT(1));
  RAW_THEN(PIDFD_GETFD, pidfd_getfd, ACQUIRED, INT(0), INT(1));
  FCNTL(SYS_fcntl);
  case SYS_close:
    RETURN_RAW(close, CLOSING(INT(0), FORWARD), INT(0));
  case SYS_close_range:
    before_close_range(a[0], a[1], a[2], caller);
    RETURN_RAW(close_range, FORWARD, a[0], a[1], a[2]);
  case SYS_unshare:
    return after_unshare((int)FORWARD, INT(0), caller);
  case IO_URING_SETUP:
    if (is_registered_only(POINTER(1)))
      return FORWARD;
    RETURN_RAW(io_uring_setup, IF_MADE(FORWARD, UNNAMED("io_uring")));
  case LANDLOCK_CREATE_RULESET:
    if (!a[0]) /* It only asks for the version. */
      return FORWARD;
    RETURN_RAW(landlock_create_ruleset, IF_MADE(FORWARD, UNNAMED("landlock")));
  case SYS_bpf:
    return bpf_makes_descriptor(a[0]) ? IF_MADE((int)FORWARD, ACQUIRED) : FORWARD;

  /* Bytes. */
  RAW(SYS_pread64, pread, INT(0), SIZE(2), wide(a, 3));
  RAW(SYS_pwrite64, pwrite, INT(0), SIZE(2), wide(a, 3));
  SAME(readv, INT(0), INT(2));
  SAME(writev, INT(0), INT(2));
  SAME(preadv, INT(0), INT(2), vector_offset(a));
  SAME(pwritev, INT(0), INT(2), vector_offset(a));
  SAME(preadv2, INT(0), INT(2), vector_offset(a));
  SAME(pwritev2, INT(0), INT(2), vector_offset(a));
  SAME(sendfile, INT(1), INT(0), SIZE(3));
  SAME(copy_file_range, INT(0), INT(2), SIZE(4));
  SAME(splice, INT(0), INT(2), SIZE(4));
  SAME(tee, INT(0), INT(1), SIZE(2));
  SAME(vmsplice, INT(0), INT(2), is_read_end(INT(0)));

  /* Paths. */
  SAME(statx, AT(0), INT(2));
  case FACCESSAT2:
  SAME(faccessat, AT(0), INT(2));
  SAME(readlinkat, INT(0), BESIDE(1, 2));
  SAME(truncate, STRING(0), a[1]);
  SAME(mkdirat, AT(0), INT(2));
  SAME(mknodat, AT(0), INT(2));
  SAME(unlinkat, AT(0), INT(2));
  SAME(symlinkat, STRING(0), AT(1));
  SAME(linkat, AT(0), AT(2), INT(4));
  SAME_THEN(renameat2, MOVED(1, 3), AT(0), AT(2), INT(4));
  SAME(chroot, STRING(0));
  SAME_THEN(chdir, name_directory(), STRING(0));
  SAME_THEN(fchdir, name_directory(), INT(0));
  SAME(getcwd, error ? "" : POINTER(0));
  SAME(fchownat, AT(0), ID(2), ID(3), INT(4));
  SAME(fchmodat, AT(0), INT(2), 0);
  RAW(FCHMODAT2, fchmodat, AT(0), INT(2), INT(3));
  SAME(utimensat, INT(0), MAYBE_STRING(1), INT(3));
  SAME(getxattr, BESIDE(0, 2), BESIDE(1, 2));
  SAME(lgetxattr, BESIDE(0, 2), BESIDE(1, 2));
  SAME(setxattr, STRING(0), STRING(1));
  SAME(lsetxattr, STRING(0), STRING(1));
  SAME(listxattr, BESIDE(0, 1));
  SAME(llistxattr, BESIDE(0, 1));
  SAME(removexattr, STRING(0), STRING(1));
  SAME(lremovexattr, STRING(0), STRING(1));
  SAME(statfs, STRING(0));
  SAME(name_to_handle_at, AT(0), INT(4));
  SAME(inotify_add_watch, INT(0), STRING(1), INT(2));
  SAME(fanotify_mark, INT(0), INT(2 + WORDS_IN_64_BITS), MAYBE_STRING(3 + WORDS_IN_64_BITS), INT(1));

  /* Mounts. */
  SAME(mount, MAYBE_STRING(0), STRING(1), MAYBE_STRING(2), SIZE(3));
  SAME(umount2, STRING(0), INT(1));
  SAME(pivot_root, STRING(0), STRING(1));
  SAME(swapon, STRING(0));
  SAME(swapoff, STRING(0));
  SAME(acct, STRING(0));
  SAME(quotactl, STRING(1));
  RAW_THEN(OPEN_TREE, open_tree, OPENED_AT(0), AT(0));
  RAW_THEN(FSPICK, fspick, OPENED_AT(0), AT(0));
  RAW_THEN(FSOPEN, fsopen, LABELLED("fsopen", POINTER(0)), STRING(0));
  RAW_THEN(FSMOUNT, fsmount, UNNAMED("fsmount"), INT(0));
  RAW(FSCONFIG, fsconfig, INT(0), INT(1), STRING(2), path_to_configure(error, a[1], POINTER(3)));
  RAW(MOVE_MOUNT, move_mount, AT(0), AT(2), INT(4));
  RAW(MOUNT_SETATTR, mount_setattr, INT(0), MAYBE_STRING(1), INT(2));

  /* Sockets. */
  SAME_THEN(socket, ctftrace_hook_made(made, DESCRIPTOR_SOCKET, "socket", NULL), INT(0), INT(1),
            INT(2), inode_of(ret));
  SAME_THEN(socketpair, name_pair(POINTER(3), DESCRIPTOR_SOCKET, "socket pair"), INT(0), INT(1),
            ENDS(3), INODE(3, 0), INODE(3, 1));
  SAME_THEN(bind, chosen = name_bound(array, INT(0), POINTER(1), (socklen_t)a[2]), INT(0), GIVEN(1),
            chosen);
  case SYS_connect:
    before_connect(&connecting, INT(0), POINTER(1), (socklen_t)a[2]);
    RETURN_RAW(connect, after_connect(FORWARD, &connecting, INT(0), POINTER(1), (socklen_t)a[2]),
               INT(0), GIVEN(1));
  ACCEPT(accept4, INT(3));
  SAME(setsockopt, INT(0), INT(1), INT(2), option_value(error, POINTER(3), a[4]), a[4]);
  SAME(getsockopt, INT(0), INT(1), INT(2), OPTION_GOT(POINTER(3), (socklen_t *)a[4]));
  case SYS_sendto:
    RETURN_RAW(sendto, after_sendto(FORWARD, INT(0), INT(3), POINTER(4), (socklen_t)a[5]), INT(0),
               SIZE(2), INT(3), GIVEN(4));
  case SYS_sendmsg:
    RETURN_RAW(sendmsg, after_sendmsg(FORWARD, INT(0), INT(2), POINTER(1)), INT(0), INT(2),
               destination_of(text, error, POINTER(1)));
  case SYS_sendmmsg:
    batch = batch_to_send(INT(0), POINTER(1), INT(3));
    RETURN_RAW(sendmmsg, FORWARD, INT(0), INT(3), BATCH_FIELDS(caller));
  RECVMMSG(SYS_recvmmsg);
  case SYS_recvfrom:
    limit = address_limit_at(POINTER(4), POINTER(5));
    RETURN_RAW(recvfrom, FORWARD, INT(0), SIZE(2), INT(3),
               error || !limit ? "" : returned_address(text, POINTER(4), *(socklen_t *)a[5], limit));
  case SYS_recvmsg:
    limit = address_limit_in(POINTER(1));
    RETURN_RAW(recvmsg, IF_MADE(FORWARD, name_received(POINTER(1), caller)), INT(0), INT(2),
               sender_of(text, error, POINTER(1), limit));

  CHANGES_OF_USER();

  /* Calls that only some machines have. */
#ifdef SYS_open
  SAME_THEN(open, name_opened(made, AT_FDCWD, POINTER(0), INT(1)), OPENS(0, 1, 2));
  SAME_THEN(creat, name_opened(made, AT_FDCWD, POINTER(0), 0), STRING(0), CREAT_FLAGS, INT(1));
  SAME_THEN(pipe, PIPE_MADE, ENDS(0), 0, INODE(0, 0));
  SAME_THEN(dup2, COPIED, INT(0), 0);
  SAME_THEN(eventfd, UNNAMED("eventfd"), 0);
  SAME_THEN(signalfd, UNNAMED("signalfd"), 0);
  SAME_THEN(inotify_init, UNNAMED("inotify"), 0);
  SAME_THEN(epoll_create, UNNAMED("epoll"), 0);
  SAME(stat, STRING(0));
  SAME(lstat, STRING(0));
  SAME(access, STRING(0), INT(1));
  SAME(readlink, BESIDE(0, 1));
  SAME(mkdir, STRING(0), INT(1));
  SAME(mknod, STRING(0), INT(1));
  SAME(rmdir, STRING(0));
  SAME(unlink, STRING(0));
  SAME(symlink, STRING(0), STRING(1));
  SAME(link, STRING(0), STRING(1));
  SAME_THEN(rename, MOVED(0, 1), STRING(0), STRING(1));
  SAME(chmod, STRING(0), INT(1));
  SAME(chown, STRING(0), ID(1), ID(2));
  SAME(lchown, STRING(0), ID(1), ID(2));
  SAME(utimes, STRING(0));
  SAME(futimesat, AT(0));
#endif
#ifdef SYS_utime
  SAME(utime, STRING(0));
#endif
#ifdef SYS_umount
  SAME(umount, STRING(0), 0);
#endif
#ifdef SYS_renameat
  SAME_THEN(renameat, MOVED(1, 3), AT(0), AT(2), 0);
#endif
#ifdef SYS_accept
  ACCEPT(accept, 0);
#endif
#ifdef SYS_newfstatat
  RAW(SYS_newfstatat, fstatat, AT(0), INT(3));
#endif
#ifdef SYS_fcntl64
  FCNTL(SYS_fcntl64);
  RAW(SYS_stat64, stat, STRING(0));
  RAW(SYS_lstat64, lstat, STRING(0));
  RAW(SYS_fstatat64, fstatat, AT(0), INT(3));
  RAW(SYS_statfs64, statfs, STRING(0));
  RAW(SYS_truncate64, truncate, STRING(0), wide(a, 1));
  RAW(SYS_sendfile64, sendfile, INT(1), INT(0), SIZE(3));
  RAW(UTIMENSAT_TIME64, utimensat, INT(0), MAYBE_STRING(1), INT(3));
  RECVMMSG(RECVMMSG_TIME64);
#endif
#ifdef SYS_setuid32
  RAW(SYS_chown32, chown, STRING(0), ID(1), ID(2));
  RAW(SYS_lchown32, lchown, STRING(0), ID(1), ID(2));
  CHANGES_OF_USER(32);
#endif
  default:
    return FORWARD;
  }
  /* clang-format on */
}
