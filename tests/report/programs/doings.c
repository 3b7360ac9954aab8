/* Threads that compute, wait in traced calls, and wait out of sight. Its argument is how many more
 * are to sleep. It says "ready", and at a line of input becomes `cat`. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct sockaddr_in address = {.sin_family = AF_INET};
static char byte;

static void *spin(void *unused) {
  pthread_setname_np(pthread_self(), "spinner");
  for (;;)
    __asm__ volatile("");
  return unused;
}

static void *hide(void *unused) {
  pthread_setname_np(pthread_self(), "\33[31m) R\n\xff");
  for (;;)
    syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0); /* A wait that the tracer does not see. */
  return unused;
}

static void *ask(void *unused) {
  pthread_setname_np(pthread_self(), "client");
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  (void)!connect(fd, (struct sockaddr *)&address, sizeof address);
  (void)!recv(fd, &byte, 1, 0); /* The client's line. */
  return unused;
}

static void *read_fifo(void *fd) {
  pthread_setname_np(pthread_self(), "reader");
  (void)!read(*(int *)fd, &byte, 1);
  return NULL;
}

static void *doze(void *unused) {
  for (;;)
    sleep(1000);
  return unused;
}

static void start(void *(*work)(void *), void *argument) {
  pthread_t id;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  if (pthread_create(&id, &small, work, argument))
    abort();
}

int main(int argc, char **argv) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  (void)!bind(listener, (struct sockaddr *)&address, sizeof address);
  listen(listener, 1);
  getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  for (int i = 0; i < 50; i++) /* More than the buffer's header has cells for. */
    dup(listener);
  char path[160];
  sprintf(path, "./\33]0;%0120d", 0);
  mkfifo(path, 0600);
  int fifo = open(path, O_RDWR);
  start(hide, NULL);
  start(ask, NULL);
  start(read_fifo, &fifo);
  for (int i = atoi(argv[argc - 1]); i > 0; i--)
    start(doze, NULL);
  start(spin, NULL);
  printf("ready %d\n", ntohs(address.sin_port));
  fflush(stdout);
  if (read(0, &byte, 1) == 1)
    execlp("cat", "cat", NULL);
  return 0;
}
