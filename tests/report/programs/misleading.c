/* Uses descriptors in ways that make the obvious name a wrong one. The argument picks the way. It
 * prints the addresses of its sockets, which are on loopback. */
#include <aio.h>
#include <arpa/inet.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "tests/preload/hosts/host.h"

#define PUT(fd, count) CHECK(write(fd, bytes, count) == (count))
#define GET(fd, count) CHECK(read(fd, bytes, count) == (count))
#define TO(address) (void *)&(address), sizeof(address)

static char bytes[1000], *self;
static int shared_fd;

static int create(const char *path) {
  return open(path, O_RDWR | O_CREAT, 0600);
}

/* In flight mode, the events before this are lost. */
static void wrap_ring(void) {
  for (int i = 0; getenv("WRAP") && i < 20000; i++)
    churn();
}

static int bound(int type, struct sockaddr_in *address) {
  int fd = socket(AF_INET, type, 0);
  *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  CHECK(!bind(fd, TO(*address)) &&
        !getsockname(fd, (void *)address, &(socklen_t){sizeof *address}));
  CHECK(type != SOCK_STREAM || !listen(fd, 0));
  dprintf(STDERR_FILENO, "127.0.0.1:%d\n", ntohs(address->sin_port));
  return fd;
}

static int connected(int *far_end) {
  struct sockaddr_in address;
  int listener = bound(SOCK_STREAM, &address), fd = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(!connect(fd, TO(address)) && (*far_end = accept(listener, NULL, NULL)) >= 0);
  return fd;
}

static void run(const char *program, const char *way, posix_spawn_file_actions_t *actions) {
  pid_t pid;
  CHECK(!posix_spawn(&pid, program, actions, NULL, (char *[]){self, (char *)way, NULL}, environ));
  reap(pid);
}

static void put(void) {
  PUT(STDOUT_FILENO, 100);
}

static void get(void) {
  GET(STDIN_FILENO, 20);
}

static void swap(void) {
  CHECK(dup2(STDIN_FILENO, STDOUT_FILENO) >= 0);
  execl("./misleading", "misleading", "put", NULL);
}

/* No byte goes to the first peer. */
static void rearrange(void) {
  int far_end, first = connected(&far_end), second = connected(&far_end);
  posix_spawn_file_actions_t actions;
  CHECK(dup2(first, STDOUT_FILENO) >= 0 && dup2(second, STDIN_FILENO) >= 0);
  CHECK(!posix_spawn_file_actions_init(&actions) &&
        !posix_spawn_file_actions_adddup2(&actions, second, STDOUT_FILENO));
  wrap_ring();
  run(self, "put", &actions);
  run("./static", "swap", NULL);
}

static void open_pipe_of_child(void) {
  int ends[2];
  CHECK(!pipe(ends) && dup2(ends[1], STDOUT_FILENO) >= 0);
  FILE *child = popen("exec ./misleading put", "r");
  CHECK(child && fread(bytes, 1, 100, child) == 100 && !pclose(child));
}

static void let_read(const char *program) {
  int far_end, fd = connected(&far_end);
  CHECK(dup2(fd, STDIN_FILENO) >= 0);
  for (int i = 0; i < 2; i++) {
    PUT(fd, 10);
    usleep(20000);
    PUT(far_end, 20);
    run(program, "get", NULL);
  }
}

static void let_child_read(void) {
  let_read(self);
}

static void let_static_child_read(void) {
  let_read("./static");
}

static void ask_by_datagram(void) {
  struct sockaddr_in server, client;
  int far_end = bound(SOCK_DGRAM, &server), fd = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK(sendto(fd, bytes, 10, 0, TO(server)) == 10);
  CHECK(recvfrom(far_end, bytes, 10, 0, (void *)&client, &(socklen_t){sizeof client}) == 10);
  usleep(20000);
  CHECK(sendto(far_end, bytes, 20, 0, TO(client)) == 20 && recv(fd, bytes, 20, 0) == 20);
}

static void open_fast(void) {
  struct sockaddr_in server;
  int listener = bound(SOCK_STREAM, &server), fd = socket(AF_INET, SOCK_STREAM, 0);
  if (sendto(fd, bytes, 10, MSG_FASTOPEN, TO(server)) != 10)
    exit(skip("TCP Fast Open is off"));
  int far_end = accept(listener, NULL, NULL);
  usleep(20000);
  PUT(far_end, 20);
  wrap_ring();
  GET(fd, 20);
}

static void send_batch(void) {
  struct sockaddr_in peers[3], senders[3];
  int fds[3];
  struct iovec parts[] = {{bytes, 1}, {bytes, 20}, {bytes, 300}};
  for (int i = 0; i < 3; i++)
    fds[i] = bound(SOCK_DGRAM, &peers[i]);
  struct mmsghdr messages[] = {{.msg_hdr = {TO(peers[2]), parts, 1}},
                               {.msg_hdr = {NULL, 0, parts + 1, 1}},
                               {.msg_hdr = {TO(peers[2]), parts + 2, 1}}};
  CHECK(!connect(fds[0], TO(peers[1])) && sendmmsg(fds[0], messages, 3, 0) == 3);
  CHECK(sendto(fds[1], bytes, 50, 0, TO(peers[2])) == 50);
  for (int i = 0; i < 3; i++)
    messages[i].msg_hdr = (struct msghdr){TO(senders[i]), parts + 2, 1};
  CHECK(syscall(SYS_recvmmsg, fds[2], messages, 3, 0, NULL) == 3);
}

static void move_bytes(void) {
  int ends[2], copy[2], counter = eventfd(0, 0);
  CHECK(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
  PUT(ends[0], 100);
  CHECK(recv(ends[1], bytes, 100, MSG_PEEK) == 100 && recv(ends[1], bytes, 100, 0) == 100);
  CHECK(!eventfd_write(counter, 1) && !eventfd_write(counter, 1) &&
        !eventfd_read(counter, &(eventfd_t){0}));
  CHECK(!pipe(ends) && !pipe(copy) && vmsplice(ends[1], &(struct iovec){bytes, 30}, 1, 0) == 30);
  CHECK(tee(ends[0], copy[1], 20, 0) == 20 &&
        vmsplice(copy[0], &(struct iovec){bytes, 7}, 1, 0) == 7);
  struct aiocb request = {.aio_fildes = create("background"), .aio_buf = bytes};
  for (int i = 0; i < 2; i++) {
    request.aio_nbytes = i ? 1000 : 60;
    CHECK((i ? aio_read : aio_write)(&request) == 0);
    while (aio_error(&request) == EINPROGRESS)
      aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
    CHECK(aio_return(&request) == 60);
  }
}

static void fail_to_unmap(void) {
  char *kept = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(munmap(kept, -(size_t)kept - 65536) == -1 && !munmap(kept, 1 << 18));
  wrap_ring();
}

static void use_one_relative_name(void) {
  struct sockaddr_un address = {AF_UNIX, "socket"};
  for (int i = 1; i <= 2; i++) {
    const char *folder = i == 1 ? "a" : "../b";
    int listener = socket(AF_UNIX, SOCK_STREAM, 0), fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(!mkdir(folder, 0700) && !chdir(folder));
    CHECK(!bind(listener, TO(address)) && !listen(listener, 1) && !connect(fd, TO(address)));
    shared_fd = fd;
  }
  wrap_ring();
  PUT(shared_fd, 100);
}

static void time_out(void) {
  int far_end, fd = connected(&far_end);
  CHECK(!ioctl(fd, FIONBIO, &(int){1}) && read(fd, bytes, 1) == -1 &&
        !ioctl(fd, FIONBIO, &(int){0}));
  CHECK(!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 20000},
                    sizeof(struct timeval)));
  CHECK(read(fd, bytes, 1) == -1 && errno == EAGAIN);
}

static void fail_on_paths(void) {
  posix_spawn_file_actions_t actions;
  CHECK(create("here") >= 0 && create("there") >= 0 && !mkdir("sub", 0700));
  CHECK(rename("here", "absent/new") &&
        linkat(AT_FDCWD, "here", open("sub", O_RDONLY), "../there", 0));
  CHECK(access("absent/../here", F_OK) && access("here/", F_OK));
  CHECK(!posix_spawn_file_actions_init(&actions) &&
        !posix_spawn_file_actions_addopen(&actions, 0, "input", O_RDONLY, 0));
  CHECK(posix_spawn(&(pid_t){0}, "./misleading", &actions, NULL, (char *[]){self, NULL}, environ));
  CHECK(!chdir("sub") && access("../gone", F_OK));
}

static int reuse_number(void *unused) {
  CHECK(!close(shared_fd) && create("second") == shared_fd && !chdir("sub"));
  return !!unused;
}

static void *reuse_number_alone(void *unused) {
  if (unshare(CLONE_FILES | CLONE_FS))
    exit(skip("unshare is refused"));
  wrap_ring();
  reuse_number(NULL);
  return unused;
}

static void change_tables(int clone_flags) {
  static char stack[1 << 18] __attribute__((aligned(16)));
  CHECK(!mkdir("sub", 0700) && (shared_fd = create("first")) >= 0);
  if (clone_flags)
    reap(clone(reuse_number, stack + sizeof stack, clone_flags | SIGCHLD, NULL));
  else
    join(start(reuse_number_alone, NULL));
  wrap_ring();
  PUT(shared_fd, 100);
  CHECK(!mkdir("made", 0700));
}

static void split_tables(void) {
  change_tables(0);
}

static void share_tables(void) {
  change_tables(CLONE_FILES | CLONE_FS);
}

static void share_memory(void) {
  change_tables(CLONE_VM | CLONE_VFORK);
}

static void unshare_alone(void) {
  int fd = create("first");
  if (unshare(CLONE_FILES | CLONE_FS))
    exit(skip("unshare is refused"));
  PUT(fd, 100);
}

static void rename_folder(void) {
  CHECK(!mkdir("old", 0700) && !mkdir("old/sub", 0700));
  int folder = open("old", O_RDONLY);
  CHECK(!chdir("old/sub") && !rename("../../old", "../../new"));
  wrap_ring();
  PUT(create("by_path"), 100);
  if (!getenv("WRAP"))
    PUT(openat(folder, "by_descriptor", O_WRONLY | O_CREAT, 0600), 20);
}

static void *wait_for_signal(void *unused) {
  sigset_t only;
  CHECK(!sigemptyset(&only) && !sigaddset(&only, SIGUSR1));
  sigwait(&only, &(int){0});
  return unused;
}

static void *wait_for_nothing(void *unused) {
  pause();
  return unused;
}

static void *wait_for_counter(void *unused) {
  eventfd_read(eventfd(0, 0), &(eventfd_t){0});
  return unused;
}

static void *wait_for_file(void *unused) {
  CHECK(!fcntl(create("lock"), F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}));
  CHECK(!lockf(create("lock"), F_LOCK, 0));
  return unused;
}

/* The listener's queue holds one connection. */
static void *wait_for_peer(void *unused) {
  struct sockaddr_in address;
  struct pollfd listener = {.fd = bound(SOCK_STREAM, &address), .events = POLLIN};
  CHECK(!connect(socket(AF_INET, SOCK_STREAM, 0), TO(address)) && poll(&listener, 1, -1) == 1);
  dprintf(STDOUT_FILENO, "%d 127.0.0.1:%d\n", getpid(), ntohs(address.sin_port));
  CHECK(!connect(socket(AF_INET, SOCK_STREAM, 0), TO(address)));
  return unused;
}

static void hang(void) {
  start(wait_for_signal, NULL);
  start(wait_for_nothing, NULL);
  start(wait_for_counter, NULL);
  start(wait_for_file, NULL);
  start(wait_for_peer, NULL);
  GET(STDIN_FILENO, 1);
}

int main(int argc, char **argv) {
#define WAY(function) \
  { #function, function }
  static const struct {
    const char *name;
    void (*function)(void);
  } ways[] = {WAY(put),
              WAY(get),
              WAY(swap),
              WAY(rearrange),
              WAY(open_pipe_of_child),
              WAY(let_child_read),
              WAY(let_static_child_read),
              WAY(ask_by_datagram),
              WAY(open_fast),
              WAY(send_batch),
              WAY(move_bytes),
              WAY(fail_to_unmap),
              WAY(use_one_relative_name),
              WAY(time_out),
              WAY(fail_on_paths),
              WAY(split_tables),
              WAY(share_tables),
              WAY(share_memory),
              WAY(unshare_alone),
              WAY(rename_folder),
              WAY(hang)};
  self = argv[0];
  for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++)
    if (!strcmp(argv[1], ways[i].name)) {
      ways[i].function();
      return 0;
    }
  return 2;
}
