/* Calls every function that the preload library records, in an empty working directory.
 * It is built plain, fortified and with 64-bit offsets, which all must give the same events. */
#include <arpa/inet.h>
#include <dirent.h>
#include <netdb.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "tests/preload/hosts/host.h"

/* The compiler cannot see these, so it picks the checking forms where it fortifies. */
static volatile size_t five = 5;
static volatile int read_only = O_RDONLY;

static void transfer(void) {
  char bytes[16] = "0123456789";
  struct iovec part = {bytes, 3};
  int fd = open("data", O_RDWR | O_CREAT, 0640), out = creat("copy", 0600), ends[2];
  CHECK(write(fd, bytes, 10) == 10 && pwrite(fd, bytes, 4, 10) == 4 && writev(fd, &part, 1) == 3);
  CHECK(pwritev(fd, &part, 1, 14) == 3 && pwritev2(fd, &part, 1, 17, 0) == 3);
  CHECK(lseek(fd, 1, SEEK_SET) == 1 && read(fd, bytes, five) == 5 && readv(fd, &part, 1) == 3);
  CHECK(pread(fd, bytes, five, 18) == 2 && preadv(fd, &part, 1, 0) == 3);
  CHECK(preadv2(fd, &part, 1, 0, 0) == 3 && sendfile(out, fd, NULL, 2) == 2);
  CHECK(copy_file_range(fd, NULL, out, NULL, 2, 0) == 2 && pipe(ends) == 0);
  CHECK(splice(fd, NULL, ends[1], NULL, 2, 0) == 2 && fsync(fd) == 0 && fdatasync(fd) == 0);
  CHECK(flock(fd, LOCK_EX) == 0 && ftruncate(out, 1) == 0 && ioctl(fd, FIOCLEX) == 0);
  CHECK(dup(fd) > 0 && dup2(fd, 20) == 20 && dup3(fd, 21, O_CLOEXEC) == 21);
  CHECK(fcntl(fd, F_DUPFD, 30) == 30 && pipe2(ends, O_CLOEXEC) == 0 && close(fd) == 0);
  CHECK(open("missing", read_only) == -1 && openat(AT_FDCWD, "data", read_only) == fd);
  CHECK(close_range(20, 21, 0) == 0);
}

static void make_descriptors(void) {
  char names[4][16] = {"aXXXXXX", "bXXXXXX", "cXXXXXX.c", "dXXXXXX.c"};
  sigset_t none;
  sigemptyset(&none);
  CHECK(mkstemp(names[0]) > 0 && mkostemp(names[1], O_CLOEXEC) > 0 && mkstemps(names[2], 2) > 0);
  CHECK(mkostemps(names[3], 2, 0) > 0 && memfd_create("label", 0) > 0 && eventfd(0, 0) > 0);
  CHECK(timerfd_create(CLOCK_MONOTONIC, 0) > 0 && signalfd(-1, &none, 0) > 0);
  CHECK(shm_open("/no/such", O_RDONLY, 0) == -1);
  close(inotify_init());
  close(inotify_init1(IN_CLOEXEC));
}

static void change_names(void) {
  struct stat status;
  struct statx more;
  char target[16];
  CHECK(mkdir("folder", 0750) == 0 && mkdirat(AT_FDCWD, "other", 0700) == 0);
  DIR *folder = opendir(".");
  CHECK(folder != NULL);
  int at = dirfd(folder);
  CHECK(stat("data", &status) == 0 && lstat("data", &status) == 0 && fstat(at, &status) == 0);
  CHECK(fstatat(at, "data", &status, 0) == 0 && statx(at, "data", 0, STATX_SIZE, &more) == 0);
  CHECK(access("data", R_OK) == 0 && faccessat(at, "data", R_OK, 0) == 0);
  CHECK(chmod("copy", 0644) == 0 && truncate("copy", 0) == 0 && symlink("data", "soft") == 0);
  CHECK(readlink("soft", target, five) == 4 && readlinkat(at, "soft", target, five) == 4);
  CHECK(link("data", "a") == 0 && linkat(at, "data", at, "b", 0) == 0 && rename("a", "c") == 0);
  CHECK(renameat(at, "c", at, "d") == 0 && renameat2(at, "d", at, "e", 0) == 0);
  CHECK(unlink("e") == 0 && unlinkat(at, "b", 0) == 0 && remove("soft") == 0);
  CHECK(chdir("folder") == 0 && fchdir(at) == 0 && rmdir("other") == 0);
  CHECK(chroot("missing") == -1 && closedir(folder) == 0);
}

__attribute__((format(printf, 2, 3))) static void print_thrice(FILE *file, const char *format,
                                                               ...) {
  int (*volatile print)(const char *, va_list) = vprintf; /* The header would inline it away. */
  for (int way = 0; way < 3; way++) {
    va_list rest;
    va_start(rest, format);
    CHECK(way != 0 || vfprintf(file, format, rest) > 0);
    CHECK(way != 1 || print(format, rest) > 0);
    CHECK(way != 2 || vdprintf(1, format, rest) > 0);
    va_end(rest);
  }
}

static void use_streams(void) {
  ssize_t (*volatile get_line)(char **, size_t *, FILE *) = getline;
  char bytes[16], *line = NULL;
  size_t size = 0;
  FILE *file = fopen("text", "we");
  CHECK(fputs("one\n", file) >= 0 && fwrite("two\nsix\n", 2, 4, file) == 4);
  CHECK(fprintf(file, "%d\n", 10) == 3 && printf("%d\n", 1) == 2 && dprintf(1, "%d\n", 2) == 2);
  print_thrice(file, "%d\n", 3);
  for (int i = 0; i < 10000; i++)
    putc_unlocked('x', file);
  CHECK(puts("text") >= 0 && fflush(file) == 0 && freopen("text", "r", file) == file);
  CHECK(fgets(bytes, (int)five, file) && get_line(&line, &size, file) == 4);
  CHECK(getdelim(&line, &size, '\n', file) == 4 && fread(bytes, 1, five, file) == 5);
  CHECK(fclose(file) == 0 && fclose(tmpfile()) == 0 && fclose(fdopen(dup(1), "w")) == 0);
  free(line);
}

static void use_sockets(void) {
  struct addrinfo *found, numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  CHECK(getaddrinfo("127.0.0.1", "0", &numeric, &found) == 0);
  int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(server, found->ai_addr, found->ai_addrlen) == 0 && listen(server, 7) == 0);
  CHECK(getsockname(server, found->ai_addr, &found->ai_addrlen) == 0);
  CHECK(connect(client, found->ai_addr, found->ai_addrlen) == 0);
  int peer = accept(server, NULL, NULL);
  char bytes[16];
  CHECK(send(client, "hello", 5, 0) == 5 && recv(peer, bytes, five, MSG_WAITALL) == 5);
  CHECK(connect(socket(AF_INET, SOCK_STREAM, 0), found->ai_addr, found->ai_addrlen) == 0);
  CHECK(accept4(server, NULL, NULL, SOCK_CLOEXEC) > 0 && shutdown(client, SHUT_WR) == 0);
  freeaddrinfo(found);
}

static void use_datagrams(void) {
  struct sockaddr_un name = {AF_UNIX, "socket"}, from;
  socklen_t size = sizeof from;
  char bytes[16] = "abc";
  struct iovec part = {bytes, 3};
  struct mmsghdr message = {{&name, sizeof name, &part, 1, NULL, 0, 0}, 0};
  int fd = socket(AF_UNIX, SOCK_DGRAM, 0), ends[2];
  CHECK(bind(fd, (void *)&name, size) == 0 && sendto(fd, bytes, 2, 0, (void *)&name, size) == 2);
  CHECK(sendmsg(fd, &message.msg_hdr, 0) == 3 && sendmmsg(fd, &message, 1, 0) == 1);
  CHECK(recvfrom(fd, bytes, five, 0, (void *)&from, &size) == 2);
  CHECK(recvmsg(fd, &message.msg_hdr, 0) == 3 && recvmmsg(fd, &message, 1, 0, NULL) == 1);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
}

static void wait_on_many(void) {
  struct pollfd polled[1] = {{.fd = -1}};
  struct timespec none = {0, 0};
  struct epoll_event event = {.events = EPOLLIN};
  CHECK(poll(polled, five - 4, 0) == 0 && ppoll(polled, five - 4, &none, NULL) == 0);
  CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 0}) == 0);
  CHECK(pselect(0, NULL, NULL, NULL, &none, NULL) == 0 && epoll_create(1) > 0);
  int set = epoll_create1(0);
  CHECK(epoll_ctl(set, EPOLL_CTL_ADD, eventfd(0, 0), &event) == 0);
  CHECK(epoll_wait(set, &event, 1, 0) == 0 && epoll_pwait(set, &event, 1, 0, NULL) == 0);
  CHECK(epoll_pwait2(set, &event, 1, &none, NULL) <= 0);
}

int main(void) {
  transfer();
  make_descriptors();
  change_names();
  use_streams();
  use_sockets();
  use_datagrams();
  wait_on_many();
  closefrom(3);
  return 0;
}
