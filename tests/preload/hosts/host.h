/* Shared by every host program: marker calls, checks and the final report.
 * A marker is one malloc(77001) and its free; hosts know of no tracer. */
#ifndef HOST_H
#define HOST_H

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "older_glibc.h"

#define MARKER_SIZE 77001
#define EXIT_SKIP 77

#define CHECK(cond)                                                                \
  do {                                                                             \
    if (!(cond)) {                                                                 \
      dprintf(2, "FAIL %s:%d: %s (errno %d)\n", __FILE__, __LINE__, #cond, errno); \
      _exit(1);                                                                    \
    }                                                                              \
  } while (0)

static void *(*volatile marker_malloc)(size_t) = malloc;
static void (*volatile marker_free)(void *) = free;

/* Makes n marker calls. */
static inline void mark(int n) {
  while (n-- > 0) {
    void *p = marker_malloc(MARKER_SIZE);
    CHECK(p != NULL);
    marker_free(p);
  }
}

/* Prints the marker total of the whole process tree, then "ok". */
static inline int report(int markers) {
  printf("markers=%d\nok\n", markers);
  CHECK(fflush(stdout) == 0);
  return 0;
}

/* Ends a host whose situation this system does not offer. */
static inline int skip(const char *why) {
  printf("skip: %s\n", why);
  return EXIT_SKIP;
}

static inline void become_subreaper(void) {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1))
    exit(skip("subreapers are not offered"));
}

/* gVisor takes the last descriptor for a signed number. */
static inline void close_all_from(unsigned first) {
  CHECK(close_range(first, ~0U, 0) == 0 || close_range(first, 65535, 0) == 0);
}

/* Waits for a child, which must exit with status 0. */
static inline void reap(pid_t pid) {
  int status;
  CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

static inline pthread_t start(void *(*fn)(void *), void *arg) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fn, arg) == 0);
  return thread;
}

static inline void *join(pthread_t thread) {
  void *result;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

/* Makes n marker calls in a forked child, and waits for it. */
static inline void mark_in_child(int n) {
  pid_t pid = fork();
  if (pid == 0) {
    mark(n);
    exit(0);
  }
  reap(pid);
}

static inline void check_one_thread(void) {
  int threads = 0;
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks != NULL);
  for (struct dirent *entry; (entry = readdir(tasks));)
    threads += entry->d_name[0] != '.';
  CHECK(threads == 1 && closedir(tasks) == 0);
}

static inline void check_childless(void) {
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

/* For a process that adopts orphans: it gets a child and a grandchild, and no other. Returns the
 * number of markers. */
static inline int mark_and_adopt(void) {
  mark(10);
  check_childless();
  pid_t pid = fork();
  if (pid == 0) {
    CHECK(fork() >= 0);
    mark(10);
    exit(0);
  }
  int reaped = 0;
  for (int status; waitpid(-1, &status, __WALL) > 0; reaped++)
    CHECK(status == 0);
  CHECK(errno == ECHILD && reaped == 2);
  return 30;
}

/* Runs the host again with an argument. With LATE_PRELOAD, the recording only begins there. */
static inline void start_again(const char *program) {
  const char *library = getenv("LATE_PRELOAD");
  CHECK(!library || setenv("LD_PRELOAD", library, 1) == 0);
  CHECK(execl(program, program, "again", (char *)NULL) == 0);
}

/* Changes nothing for a user who is not root. */
static inline void become_nobody(void) {
  if (geteuid() == 0)
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
}

static inline int write_map(const char *path, const char *format, unsigned id) {
  int fd = open(path, O_WRONLY);
  return dprintf(fd, format, id) > 0 && close(fd) == 0;
}

/* Enters new namespaces; anyone but root needs a user namespace for that. */
static inline int become_privileged(int namespaces) {
  unsigned user = geteuid(), group = getegid();
  if (user == 0 && unshare(namespaces) == 0)
    return 1;
  return unshare(CLONE_NEWUSER | namespaces) == 0 && write_map("/proc/self/setgroups", "deny", 0) &&
         write_map("/proc/self/uid_map", "0 %u 1", user) &&
         write_map("/proc/self/gid_map", "0 %u 1", group);
}

/* Returns the path of a library in the plugins folder next to the program. */
static inline const char *plugin_path(const char *program, const char *name) {
  static char path[4200];
  const char *slash = strrchr(program, '/');
  CHECK(slash != NULL);
  snprintf(path, sizeof path, "%.*s/plugins/%s", (int)(slash - program), program, name);
  return path;
}

static inline long microseconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline long cpu_microseconds(void) {
  return microseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* Computes until the thread has used that much more CPU time. It seldom reads that clock: a busy
 * scheduler would preempt it there, and so could keep it from ever meeting a tick. */
static inline void burn(long microseconds) {
  for (long until = cpu_microseconds() + microseconds, left = microseconds; left > 0;
       left = until - cpu_microseconds())
    for (long end = microseconds_on(CLOCK_MONOTONIC) + left;
         microseconds_on(CLOCK_MONOTONIC) < end;)
      for (volatile int i = 0; i < 5000; i = i + 1)
        continue;
}

/* Allocates and frees a block that is not a marker. */
static inline void churn(void) {
  marker_free(marker_malloc(64));
}

#endif
