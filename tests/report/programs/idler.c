/* Sleeps from two lines of one thread and in another thread, and leaves files open from one line.
 * With an argument it then says so, and waits for the end of its input. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static void back_off(void) {
  usleep(10);
}

static void throttle(void) {
  usleep(10);
}

static void *sweep(void *unused) {
  pthread_setname_np(pthread_self(), "janitor");
  for (int i = 0; i < 4; i++)
    usleep(10);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, sweep, NULL);
  back_off();
  throttle();
  throttle();
  pthread_join(thread, NULL);
  for (int i = 0; i < 3; i++)
    (void)(i == 1 ? openat(AT_FDCWD, "/dev/null", O_RDONLY) : open("/dev/null", O_RDONLY));
  char byte;
  return argc > 1 && argv[1] && (write(1, "ready\n", 6) < 0 || read(0, &byte, 1) < 0);
}
