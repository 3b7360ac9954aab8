/* System calls as a guest makes them: past any wrapper, with errno left alone, never a
 * cancellation point, and only where the host's seccomp filters allow. Errors are -errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#include "common/base/kernel_numbers.h"

long sys_call6(long number, long a, long b, long c, long d, long e, long f);
#define SYS_PAD_(number, a, b, c, d, e, f, ...) \
  sys_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys_call(...) SYS_PAD_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Memory. Those that return a pointer return NULL on failure. */
size_t page_size(void);
void *sys_map(void *at, size_t size, int protection, int flags, int fd, uint64_t offset);
void *sys_remap(void *old, size_t old_size, size_t size, int flags, void *at);
void *pages_alloc(size_t size);       /* Zeroed, and resident only once touched. */
void *pages_alloc_wiped(size_t size); /* The same, and zeroed again in a forked child. */
bool kernel_never_wipes(void);        /* That found gVisor, or Linux before 4.14. */
void pages_free(void *pages, size_t size);
/* For much address space of which little is used, such as a stack. It has a guard page below, and
 * stays out of what the host locks with mlockall(MCL_FUTURE). */
void *pages_alloc_sparse(size_t size);
void pages_free_sparse(void *pages, size_t size);
/* The page after the guard begins with this, by which the wrapper of mlockall passes them over. */
struct sparse_mark {
  uintptr_t not_address; /* Its own, inverted. */
  size_t size;           /* From here to the end. */
};
/* Puts zeroed, private pages in place of a mapping that others may still be about to read. */
void pages_replace(void *at, size_t size);
/* Gives memory to shared pages, so that touching them cannot end in SIGBUS. */
bool pages_populate(void *bytes, size_t size);
void pages_keep_from_children(void *pages, size_t size);

/* Files. Descriptors close on exec. */
int sys_open(int dir, const char *path, int flags, int mode);
void sys_close(int *fd); /* Leaves -1; does nothing to a negative one. */
/* Closes all from that one on. */
void sys_close_from(int first);
int64_t sys_file_size(int fd);
int sys_truncate(int fd, uint64_t size);
int sys_rename(int dir, const char *from, const char *to, bool replace);
/* Writes all of `parts`, which it may change. Past the file size limit: -EFBIG, and no signal. */
int sys_write_at(int fd, struct iovec *parts, int count, uint64_t offset);
long sys_read_file(int dir, const char *path, void *bytes, size_t size);
/* Of the file system that holds `fd`. Both are UINT64_MAX where it does not say. */
struct space {
  uint64_t free, total;
};
struct space sys_space(int fd);
/* Whether the file or folder has no name left. */
bool sys_is_deleted(int fd);
/* What these three make, its owner can read and write whatever the umask. The first two keep other
 * users out. */
int sys_create(int dir, const char *name, int flags);
int sys_make_directory(int dir, const char *path);
int sys_make_directories(const char *path);
/* Readers see the old file or the new, never a part. Until then its name has a dot more. */
int sys_replace_file(int dir, const char *name, const void *bytes, size_t size);
/* Calls `visit` for each name but . and .., until it returns false. */
int sys_list(int dir, const char *path, bool (*visit)(int dir, const char *name, void *context),
             void *context);
/* Removes a folder that holds only files. */
void sys_remove_folder(int dir, const char *path);
uint64_t sys_limit(int resource); /* The soft limit; UINT64_MAX where there is none. */
uint32_t sys_user(void);

/* Threads. The futexes work across processes. */
void futex_wait(uint32_t *word, uint32_t value, uint64_t timeout_ns);
void futex_wake(uint32_t *word);
void sleep_ns(uint64_t time);
/* libc's other name for clone(), which sanitizers leave alone. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);
#define SIGNAL_BIT(signal) ((uint64_t)1 << ((signal)-1))
/* Blocks all signals but those that a fault raises, and returns the old mask. */
uint64_t signals_block(void);
void signals_restore(uint64_t mask);

void sys_random(void *bytes, size_t size);
