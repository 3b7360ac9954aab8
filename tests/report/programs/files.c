/* Moves known numbers of bytes through descriptors that are copied, inherited and reused. */
#include <arpa/inet.h>
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_FILE = 20, KEPT_SOCKET = 21 };

static char bytes[10000];

static void put(int fd, ssize_t size) {
  ssize_t done = write(fd, bytes, size);
  assert(done == size);
}

static void through_copies(void) {
  int fd = open("./copied", O_CREAT | O_WRONLY, 0600);
  int copy = dup(fd), high = fcntl(fd, F_DUPFD, 30);
  put(fd, 1);
  close(fd);
  int other = open("other", O_CREAT | O_WRONLY, 0600);
  put(other, 7);
  put(copy, 10);
  put(high, 100);
  dup2(copy, other);
  put(other, 1000);
}

static void through_folders(void) {
  mkdir("sub", 0700);
  int folder = open("sub", O_RDONLY | O_DIRECTORY);
  put(openat(folder, "deep", O_CREAT | O_WRONLY, 0600), 2);
  int failed = chdir("sub");
  put(open("deep", O_WRONLY), 20);
  put(open("..//sub/./deep", O_WRONLY), 200);
  failed |= chdir("..");
  failed |= open("absent", O_RDONLY) >= 0;
  assert(!failed);
}

static void through_streams(void) {
  FILE *file = fopen("stream", "w");
  fwrite(bytes, 1, sizeof bytes, file);
  fprintf(file, "%d", 123);
  fclose(file);
  sendfile(open("sent", O_CREAT | O_WRONLY, 0600), open("stream", O_RDONLY), NULL, 500);
}

static void connect_to_self(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  dup2(client, KEPT_SOCKET);
  int failed = bind(listener, (void *)&address, size) || listen(listener, 1) ||
               getsockname(listener, (void *)&address, &size) ||
               connect(client, (void *)&address, size);
  assert(!failed);
  put(client, 4);
  printf("127.0.0.1:%d", ntohs(address.sin_port));
  fflush(stdout);
}

static void through_children(const char *program) {
  dup2(open("shared", O_CREAT | O_WRONLY, 0600), KEPT_FILE);
  if (fork() == 0) {
    put(KEPT_FILE, 3);
    put(KEPT_SOCKET, 40);
    execl(program, program, "again", NULL);
    _exit(1);
  }
  close(KEPT_FILE);
  close(KEPT_SOCKET);
  wait(NULL);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    put(KEPT_FILE, 30);
    put(KEPT_SOCKET, 400);
    return 0;
  }
  through_copies();
  through_folders();
  through_streams();
  connect_to_self();
  through_children(argv[0]);
  return 0;
}
