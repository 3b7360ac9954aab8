/* Asks for the symbol versions that a program built long ago would have. */
#include "host.h"
#include <glob.h>
#include <spawn.h>
#include <sys/stat.h>

#if defined(__x86_64__) && defined(__LP64__)
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5;"
        ".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5;"
        ".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5;"
        ".symver posix_spawn, posix_spawn@GLIBC_2.2.5;"
        ".symver realpath, realpath@GLIBC_2.2.5;"
        ".symver glob, glob@GLIBC_2.2.5;"
        ".symver __xmknod, __xmknod@GLIBC_2.2.5;"
        ".symver __xstat, __xstat@GLIBC_2.2.5");
int __xmknod(int version, const char *path, mode_t mode, dev_t *device);
int __xstat(int version, const char *path, struct stat *status);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;
static int ready;

static void *wake(void *arg) {
  pthread_mutex_lock(&mutex);
  ready = 1;
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&mutex);
  return arg;
}

int main(void) {
  CHECK(pthread_cond_init(&condition, NULL) == 0 && pthread_mutex_lock(&mutex) == 0);
  pthread_t waker = start(wake, NULL);
  while (!ready)
    CHECK(pthread_cond_wait(&condition, &mutex) == 0);
  join(waker);
  /* The old posix_spawn hands a file without #! to the shell. */
  struct stat status;
  int fd = open("script", O_WRONLY | O_CREAT, 0755);
  pid_t pid;
  CHECK(write(fd, "exit 0\n", 7) == 7 && close(fd) == 0);
  CHECK(__xstat(1, "script", &status) == 0 && status.st_size == 7);
  CHECK(posix_spawn(&pid, "./script", NULL, NULL, (char *[]){"./script", NULL}, environ) == 0);
  reap(pid);
  /* The old realpath allocates no result. */
  CHECK(!realpath("script", NULL) && errno == EINVAL && glob("scr*", 0, NULL, &(glob_t){0}) == 0);
  CHECK(__xmknod(0, "fifo", S_IFIFO | 0600, &(dev_t){0}) == 0 && unlink("fifo") == 0);
  mark(100);
  return report(100);
}
#else
int main(void) {
  return skip("the versions are those of x86-64");
}
#endif
