/* Makes a descriptor in each way that names it differently, fills a small ring with other events,
 * and then writes to each. With a count, it opens and closes that many files in between. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int fds[32], count;

static void keep(int fd) {
  if (fd < 0)
    abort();
  fds[count++] = fd;
}

static void keep_connection(void) {
  struct sockaddr_un address = {AF_UNIX, "listener"};
  int listener = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
  unlink(address.sun_path);
  if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1) ||
      connect(client, (struct sockaddr *)&address, sizeof address))
    abort();
  keep(client);
  keep(accept(listener, NULL, NULL));
}

int main(int argc, char **argv) {
  int ends[2], pair[2];
  mkdir("below", 0700);
  if (pipe(ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, pair))
    abort();
  keep(ends[1]);
  keep(pair[0]);
  keep(eventfd(0, 0));
  keep(memfd_create("label", 0));
  keep(fileno(tmpfile()));
  keep(openat(open("below", O_RDONLY), "by-openat", O_WRONLY | O_CREAT, 0600));
  keep(fcntl(creat("copied", 0600), F_DUPFD, 300));
  keep(fileno(freopen("reopened", "w", fopen("replaced", "w"))));
  keep_connection();
  if (chdir("below"))
    abort();
  keep(creat("../above", 0600));
  keep(creat("inside", 0600));
  FILE *flushed_by_close = fopen("stream", "w");

  /* A vfork child closes only its own. */
  if (!vfork()) {  /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    close(fds[0]); /* NOLINT(clang-analyzer-unix.Vfork) */
    _exit(0);
  }
  wait(NULL);
  for (int i = 0; i < 20000; i++) {
    void *volatile block = malloc(8);
    free(block);
  }
  for (long i = argc > 1 ? atol(argv[1]) : 0; i > 0; i--)
    close(open("inside", O_RDONLY));
  for (int i = 0; i < count; i++)
    if (write(fds[i], &(long long){1}, 8) != 8)
      abort();
  fputs("text", flushed_by_close);
  return fclose(flushed_by_close);
}
