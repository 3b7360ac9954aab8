/* System calls as a guest makes them; see sys.h. */
#include "common/base/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#include "common/base/sandbox.h"
#include "common/base/vdso.h"

/* 32-bit systems pass a 64-bit argument in two. */
#define HALVES(value) (long)(value), (long)((uint64_t)(value) >> 32)

static long enter_kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__) && defined(__LP64__)
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
#else
  int saved = errno;
  long result = syscall(number, a, b, c, d, e, f);
  if (result == -1)
    result = -errno;
  errno = saved;
  return result;
#endif
}

/* Weak: the preload library has its own, which asks the runtime about filters. */
__attribute__((weak)) long sys_call6(long number, long a, long b, long c, long d, long e, long f) {
  if (sandbox_is_on() && !sandbox_allows(number, (long[]){a, b, c, d, e, f}))
    return -ENOSYS;
  return enter_kernel(number, a, b, c, d, e, f);
}

size_t page_size(void) {
  return (size_t)getpagesize();
}

static void *as_address(long result) {
  return result < 0 && result > -4096 ? NULL : (void *)result;
}

void *sys_map(void *at, size_t size, int protection, int flags, int fd, uint64_t offset) {
#if defined(__SANITIZE_THREAD__)
  /* ThreadSanitizer has to see that a range is new, or it blames its former users. A fixed one
   * is not: it replaces the pages under users who go on. */
  if (!(flags & MAP_FIXED)) {
    int saved = errno;
    void *pages = mmap(at, size, protection, flags, fd, (off_t)offset);
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
  }
#endif
#if defined(__s390x__)
  long arguments[] = {(long)at, (long)size, protection, flags, fd, (long)offset};
  return as_address(sys_call(SYS_mmap, arguments));
#elif defined(SYS_mmap2)
  return as_address(sys_call(SYS_mmap2, at, size, protection, flags, fd, offset / 4096));
#else
  return as_address(sys_call(SYS_mmap, at, size, protection, flags, fd, offset));
#endif
}

void *sys_remap(void *old, size_t old_size, size_t size, int flags, void *at) {
#if defined(__SANITIZE_THREAD__)
  /* It sees no mremap at all, so the pages move to a range that it has just seen mapped. */
  if (flags == MREMAP_MAYMOVE && (at = pages_alloc(size)))
    flags |= MREMAP_FIXED;
#endif
  return as_address(sys_call(SYS_mremap, old, old_size, size, flags, at));
}

void *pages_alloc(size_t size) {
  return sys_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
}

static bool never_wipes;

bool kernel_never_wipes(void) {
  return __atomic_load_n(&never_wipes, __ATOMIC_RELAXED);
}

void *pages_alloc_wiped(size_t size) {
  void *pages = pages_alloc(size);
  if (pages && sys_call(SYS_madvise, pages, size, MADV_WIPEONFORK) == -EINVAL)
    __atomic_store_n(&never_wipes, true, __ATOMIC_RELAXED);
  return pages;
}

void *pages_alloc_sparse(size_t size) {
  size_t page = page_size();
  char *guard =
      sys_map(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (!guard)
    return NULL;
  sys_call(SYS_munlock, guard, size + 2 * page);
  if (sys_call(SYS_mprotect, guard + page, size + page, PROT_READ | PROT_WRITE) != 0) {
    pages_free(guard, size + 2 * page);
    return NULL;
  }
  *(struct sparse_mark *)(guard + page) =
      (struct sparse_mark){~(uintptr_t)(guard + page), size + page};
  return guard + 2 * page;
}

void pages_free_sparse(void *pages, size_t size) {
  if (pages)
    pages_free((char *)pages - 2 * page_size(), size + 2 * page_size());
}

void pages_free(void *pages, size_t size) {
  if (pages)
    sys_call(SYS_munmap, pages, size);
}

void pages_replace(void *at, size_t size) {
  sys_map(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
          -1, 0);
}

bool pages_populate(void *bytes, size_t size) {
  enum { POPULATE_WRITE = 23 }; /* Older headers lack it. */
  uintptr_t first = (uintptr_t)bytes / page_size() * page_size(), end = (uintptr_t)bytes + size;
  long error = sys_call(SYS_madvise, first, end - first, POPULATE_WRITE);
  /* Before Linux 5.14. A wake-up makes the kernel fetch the page, and fails where it cannot. */
  if (error == -EINVAL || error == -ENOSYS)
    for (error = 0; error >= 0 && first < end; first += page_size())
      error = sys_call(SYS_futex, first, FUTEX_WAKE, 1);
  return error >= 0;
}

void pages_keep_from_children(void *pages, size_t size) {
  sys_call(SYS_madvise, pages, size, MADV_DONTFORK);
}

int sys_open(int dir, const char *path, int flags, int mode) {
  return (int)sys_call(SYS_openat, dir, path, flags | O_CLOEXEC | O_NOCTTY | O_LARGEFILE, mode);
}

void sys_close(int *fd) {
  if (*fd >= 0)
    sys_call(SYS_close, *fd);
  *fd = -1;
}

static bool close_listed(int dir, const char *name, void *first) {
  int fd = 0;
  while (*name)
    fd = fd * 10 + *name++ - '0';
  if (fd != dir && fd >= *(int *)first)
    sys_close(&fd);
  return true;
}

void sys_close_from(int first) {
  if (sys_call(SYS_close_range, first, ~0U, 0) != 0)
    sys_list(AT_FDCWD, "/proc/thread-self/fd", close_listed, &first);
}

int64_t sys_file_size(int fd) {
#ifdef SYS__llseek
  int64_t size = 0;
  long error = sys_call(SYS__llseek, fd, 0, 0, &size, SEEK_END);
  return error ? error : size;
#else
  return sys_call(SYS_lseek, fd, 0, SEEK_END);
#endif
}

int sys_truncate(int fd, uint64_t size) {
  if (size > sys_limit(RLIMIT_FSIZE))
    return -EFBIG;
#ifdef SYS_ftruncate64
  return (int)sys_call(SYS_ftruncate64, fd, HALVES(size));
#else
  return (int)sys_call(SYS_ftruncate, fd, size);
#endif
}

int sys_rename(int dir, const char *from, const char *to, bool replace) {
  long error = sys_call(SYS_renameat2, dir, from, dir, to, replace ? 0 : RENAME_NOREPLACE);
#ifdef SYS_renameat
  if (error == -EINVAL || error == -ENOSYS) {
    if (!replace && sys_call(SYS_faccessat, dir, to, F_OK) == 0)
      return -EEXIST;
    error = sys_call(SYS_renameat, dir, from, dir, to);
  }
#endif
  return (int)error;
}

int sys_write_at(int fd, struct iovec *parts, int count, uint64_t offset) {
  uint64_t end = offset;
  for (int i = 0; i < count; i++)
    end += parts[i].iov_len;
  if (end > sys_limit(RLIMIT_FSIZE))
    return -EFBIG;
  while (offset < end) {
    long written = sys_call(SYS_pwritev, fd, parts, count, HALVES(offset));
    if (written == -EINTR)
      continue;
    if (written <= 0)
      return written ? (int)written : -EIO;
    offset += written;
    for (; count && (size_t)written >= parts->iov_len; parts++, count--)
      written -= (long)parts->iov_len;
    if (count) {
      parts->iov_base = (char *)parts->iov_base + written;
      parts->iov_len -= written;
    }
  }
  return 0;
}

long sys_read_file(int dir, const char *path, void *bytes, size_t size) {
  int fd = sys_open(dir, path, O_RDONLY, 0);
  if (fd < 0)
    return fd;
  long got = sys_call(SYS_read, fd, bytes, size);
  sys_close(&fd);
  return got;
}

int sys_list(int dir, const char *path, bool (*visit)(int dir, const char *name, void *context),
             void *context) {
  struct entry {
    uint64_t inode, offset;
    unsigned short length;
    unsigned char type;
    char name[];
  };
  _Alignas(8) char entries[1024] = {0};
  int fd = sys_open(dir, path, O_RDONLY | O_DIRECTORY, 0);
  if (fd < 0)
    return fd;
  long got;
  bool more = true;
  while (more && (got = sys_call(SYS_getdents64, fd, entries, sizeof entries)) > 0)
    for (long at = 0; more && at < got; at += ((struct entry *)(entries + at))->length) {
      const char *name = ((struct entry *)(entries + at))->name;
      if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        more = visit(fd, name, context);
    }
  sys_close(&fd);
  return got < 0 ? (int)got : 0;
}

static bool remove_file(int dir, const char *name, void *context) {
  (void)context;
  sys_call(SYS_unlinkat, dir, name, 0);
  return true;
}

void sys_remove_folder(int dir, const char *path) {
  int fd = sys_open(dir, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  if (fd < 0)
    return;
  sys_list(fd, ".", remove_file, NULL);
  sys_close(&fd);
  sys_call(SYS_unlinkat, dir, path, AT_REMOVEDIR);
}

struct space sys_space(int fd) {
  struct statfs64 status = {0};
#ifdef SYS_fstatfs64
  long error = sys_call(SYS_fstatfs64, fd, sizeof status, &status);
#else
  long error = sys_call(SYS_fstatfs, fd, &status);
#endif
  if (error || !status.f_blocks)
    return (struct space){UINT64_MAX, UINT64_MAX};
  uint64_t block = status.f_frsize ? status.f_frsize : status.f_bsize;
  return (struct space){status.f_bavail * block, status.f_blocks * block};
}

bool sys_is_deleted(int fd) {
  struct statx status = {0};
  return sys_call(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_NLINK, &status) == 0 && !status.stx_nlink;
}

uint64_t sys_limit(int resource) {
  uint64_t limits[2] = {UINT64_MAX, UINT64_MAX};
  sys_call(SYS_prlimit64, 0, resource, NULL, limits);
  return limits[0];
}

void futex_wait(uint32_t *word, uint32_t value, uint64_t timeout_ns) {
  struct {
    long seconds, nanoseconds;
  } timeout = {(long)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000)};
  sys_call(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

void futex_wake(uint32_t *word) {
  sys_call(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}

void sleep_ns(uint64_t time) {
  futex_wait(&(uint32_t){0}, 0, time);
}

/* The kernel's mask is an array of longs, which a uint64_t matches on all of our machines. */
uint64_t signals_block(void) {
  /* A blocked fault kills the process. Signal 33 is how glibc spreads setuid(). */
  const uint64_t open = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
                        SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) |
                        SIGNAL_BIT(33);
  uint64_t blocked = ~open, old = 0;
  sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &old, sizeof old);
  return old;
}

void signals_restore(uint64_t mask) {
  sys_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void sys_random(void *bytes, size_t size) {
  if (sys_call(SYS_getrandom, bytes, size, GRND_NONBLOCK) == (long)size)
    return;
  /* Early in boot, or in a sandbox. Names need only differ. */
  uint64_t state = kernel_clock_ns(CLOCK_REALTIME);
  state ^= (uint64_t)sys_call(SYS_gettid) << 40 ^ (uintptr_t)&state;
  for (size_t i = 0; i < size; i++) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    ((unsigned char *)bytes)[i] = state >> 56;
  }
}

uint32_t sys_user(void) {
#ifdef SYS_geteuid32
  return sys_call(SYS_geteuid32);
#else
  return sys_call(SYS_geteuid);
#endif
}

/* A host's umask may take away what we need to go on with our own files. */
static void grant_owner(int dir, const char *path, unsigned needed) {
  struct statx status = {0};
  if (sys_call(SYS_statx, dir, path, AT_EMPTY_PATH, STATX_MODE, &status) != 0 ||
      (status.stx_mode & needed) == needed)
    return;
  if (*path)
    sys_call(SYS_fchmodat, dir, path, (status.stx_mode | needed) & 07777);
  else
    sys_call(SYS_fchmod, dir, (status.stx_mode | needed) & 07777);
}

int sys_create(int dir, const char *name, int flags) {
  int fd = sys_open(dir, name, flags | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
  if (fd >= 0)
    grant_owner(fd, "", 0600);
  return fd;
}

int sys_replace_file(int dir, const char *name, const void *bytes, size_t size) {
  char hidden[64] = ".";
  strncat(hidden, name, sizeof hidden - 2);
  int fd = sys_create(dir, hidden, O_WRONLY | O_TRUNC);
  if (fd < 0)
    return fd;
  int error = sys_write_at(fd, &(struct iovec){(void *)bytes, size}, 1, 0);
  sys_close(&fd);
  if (!error)
    error = sys_rename(dir, hidden, name, true);
  if (error)
    sys_call(SYS_unlinkat, dir, hidden, 0);
  return error;
}

static int make_directory(int dir, const char *path, int mode) {
  int error = (int)sys_call(SYS_mkdirat, dir, path, mode);
  if (!error)
    grant_owner(dir, path, 0700);
  return error;
}

int sys_make_directory(int dir, const char *path) {
  return make_directory(dir, path, 0700);
}

int sys_make_directories(const char *path) {
  char parent[PATH_MAX / 2];
  long error = make_directory(AT_FDCWD, path, 0777);
  if (error == -ENOENT && strlen(path) < sizeof parent) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
      *(char *)mempcpy(parent, path, slash - path) = 0;
      make_directory(AT_FDCWD, parent, 0777);
    }
    error = make_directory(AT_FDCWD, path, 0777);
  }
  return error == -EEXIST ? 0 : (int)error;
}
