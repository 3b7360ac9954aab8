/* Listens, and hands the frames of every sender to the collector. */
#include "tools/net/receiver.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/net/collector.h"
#include "tools/net/endpoint.h"
#include "tools/util/amounts.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

enum {
  MAX_LISTENERS = 8, /* One name may have several addresses. */
  HELLO_MS = 5000,   /* A connection that stays silent for this long gives up its place. */
  KEEPALIVE_S = 60,  /* So does one whose machine has vanished, soon after this. */
  TICK_MS = 100,
  SOCKET_BUFFER = 8 << 20,
  TURN = 256, /* Datagrams or connections that one socket gives before the others have a turn. */
  LAST_TURNS_MS = 1000,
  COMPLAINT_MS = 10000,
};

struct connection {
  int fd;
  struct sockaddr_storage peer;
  struct signer signer;
  uint64_t opened_ms, frames;
  size_t filled, replies_size, replies_sent;
  uint8_t bytes[2 * FRAME_MAX];
  /* Nothing is read until these are sent, so there is at most one for each frame in `bytes`. */
  uint8_t replies[2 * FRAME_MAX / FRAME_HEAD_SIZE * REPLY_SIZE];
};

struct receiver {
  struct collector *collector;
  bool is_udp;
  const uint8_t *key; /* Or NULL. */
  struct signer udp_signer;
  /* The signals, then the listeners, then an entry for each connection. */
  struct pollfd *watched;
  struct connection **connections;
  size_t listeners, senders, max_senders;
  uint64_t complained_ms[REFUSALS];
};

/* Strangers cannot flood the log: each kind of complaint has a pause. */
static void note_refusal(struct receiver *self, const struct sockaddr_storage *peer,
                         enum refusal why) {
  char text[ADDRESS_TEXT_SIZE];
  uint64_t now = now_ms();
  if (self->complained_ms[why] && now < self->complained_ms[why] + COMPLAINT_MS)
    return;
  self->complained_ms[why] = now;
  warning("refused %s: %s", address_text(peer, sizeof *peer, text), refusal_texts[why]);
}

/* Returns the answer to a datagram, which is shorter than any frame; or one of kind 0. */
static struct reply take_datagram(struct receiver *self, const uint8_t *bytes, size_t size,
                                  const struct sockaddr_storage *peer) {
  struct frame frame;
  enum refusal why = frame_read(bytes, size, &self->udp_signer, &frame);
  if (why) {
    note_refusal(self, peer, why);
    bool is_frame = why != REFUSED_PROTOCOL && size >= FRAME_HEAD_SIZE;
    return (struct reply){is_frame ? REPLY_REFUSAL : 0, {why}};
  }
  collector_take(self->collector, &frame, now_ms());
  uint64_t missing;
  if (frame.kind == FRAME_END && collector_missing(self->collector, &frame, &missing))
    return (struct reply){REPLY_MISSING, {reply_tag(frame.uuid), missing}};
  return (struct reply){frame.kind == FRAME_HELLO ? REPLY_TAKEN : 0, {frame.number}};
}

static void read_datagrams(struct receiver *self, int fd) {
  static uint8_t bytes[FRAME_MAX];
  for (int i = 0; i < TURN; i++) {
    struct sockaddr_storage peer;
    /* The address that was written to, which the answer must come from. */
    _Alignas(struct cmsghdr) char own_address[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    struct iovec data = {bytes, sizeof bytes};
    struct msghdr datagram = {.msg_name = &peer,
                              .msg_namelen = sizeof peer,
                              .msg_iov = &data,
                              .msg_iovlen = 1,
                              .msg_control = own_address,
                              .msg_controllen = sizeof own_address};
    ssize_t size = recvmsg(fd, &datagram, 0);
    if (size < 0)
      return;
    struct reply reply = take_datagram(self, bytes, size, &peer);
    if (reply.kind) {
      reply_write(reply, bytes);
      data.iov_len = REPLY_SIZE;
      sendmsg(fd, &datagram, 0);
    }
  }
}

/* For a connection's first reply or its last: nothing is kept if it does not fit. */
static void send_reply(int fd, struct reply reply) {
  uint8_t bytes[REPLY_SIZE];
  reply_write(reply, bytes);
  send(fd, bytes, sizeof bytes, MSG_NOSIGNAL);
}

static void refuse_sender(struct receiver *self, int fd, const struct sockaddr_storage *peer,
                          enum refusal why) {
  note_refusal(self, peer, why);
  send_reply(fd, (struct reply){REPLY_REFUSAL, {why}});
}

static void accept_senders(struct receiver *self, int listener) {
  for (int i = 0; i < TURN; i++) {
    struct sockaddr_storage peer;
    int fd = accept4(listener, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                     SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
      return;
    if (self->senders == self->max_senders) {
      refuse_sender(self, fd, &peer, REFUSED_BUSY);
      close(fd);
      continue;
    }
    struct reply greeting = {.kind = REPLY_GREETING};
    random_fill(greeting.value, sizeof greeting.value);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_S}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_S / 6}, sizeof(int));
    send_reply(fd, greeting);
    struct connection *connection = must_have(calloc(1, sizeof *connection));
    connection->fd = fd;
    connection->peer = peer;
    connection->signer = signer_for(self->key, greeting.value);
    connection->opened_ms = now_ms();
    self->watched[1 + self->listeners + self->senders] = (struct pollfd){fd, POLLIN, 0};
    self->connections[self->senders++] = connection;
  }
}

static enum refusal take_frames(struct receiver *self, struct connection *from) {
  size_t at = 0;
  bool was_taken = false;
  while (from->filled - at >= FRAME_HEAD_SIZE) {
    size_t size = frame_size(from->bytes + at);
    if (size > from->filled - at)
      break;
    struct frame frame;
    enum refusal why =
        frame_read(from->bytes + at, size ? size : FRAME_HEAD_SIZE, &from->signer, &frame);
    if (why)
      return why;
    bool is_taken = collector_take(self->collector, &frame, now_ms());
    if (!at || is_taken != was_taken) /* One reply answers a run of frames that fared alike. */
      from->replies_size += REPLY_SIZE;
    reply_write((struct reply){REPLY_TAKEN, {++from->frames, !is_taken}},
                from->replies + from->replies_size - REPLY_SIZE);
    was_taken = is_taken;
    at += size;
  }
  from->filled -= at;
  memmove(from->bytes, from->bytes + at, from->filled);
  return ACCEPTED;
}

/* Tells the sender what became of its frames. Returns whether all is told, or it has gone. */
static bool confirm(struct connection *to) {
  size_t left = to->replies_size - to->replies_sent;
  ssize_t sent = left ? send(to->fd, to->replies + to->replies_sent, left, MSG_NOSIGNAL) : 0;
  if (sent < 0 && (errno == EAGAIN || errno == EINTR))
    return false;
  if (sent >= 0 && (to->replies_sent += sent) < to->replies_size)
    return false;
  to->replies_sent = to->replies_size = 0;
  return true;
}

/* Returns whether the connection goes on. */
static bool serve(struct receiver *self, struct connection *from, struct pollfd *watched) {
  if (watched->revents && !from->replies_size) {
    ssize_t size = recv(from->fd, from->bytes + from->filled, sizeof from->bytes - from->filled, 0);
    if (size <= 0)
      return size < 0 && (errno == EAGAIN || errno == EINTR);
    from->filled += size;
    enum refusal why = take_frames(self, from);
    if (why) {
      refuse_sender(self, from->fd, &from->peer, why);
      return false;
    }
  }
  watched->events = confirm(from) ? POLLIN : POLLOUT;
  return from->frames || now_ms() < from->opened_ms + HELLO_MS;
}

static void drop_sender(struct receiver *self, size_t index) {
  struct pollfd *watched = self->watched + 1 + self->listeners;
  close(self->connections[index]->fd);
  free(self->connections[index]);
  self->senders--;
  self->connections[index] = self->connections[self->senders];
  watched[index] = watched[self->senders];
}

/* Waits, and serves each socket once. Returns whether any had something. */
static bool take_turn(struct receiver *self, int timeout_ms) {
  int ready = poll(self->watched, 1 + self->listeners + self->senders, timeout_ms);
  if (ready < 0)
    return errno == EINTR;
  for (size_t i = self->senders; i-- > 0;)
    if (!serve(self, self->connections[i], &self->watched[1 + self->listeners + i]))
      drop_sender(self, i);
  for (size_t i = 1; i <= self->listeners; i++)
    if (self->watched[i].revents)
      (self->is_udp ? read_datagrams : accept_senders)(self, self->watched[i].fd);
  return ready > 0;
}

static void serve_until_signal(struct receiver *self) {
  bool is_waiting = false;
  for (uint64_t ticked = 0; !self->watched[0].revents;) {
    is_waiting |= take_turn(self, is_waiting || self->senders ? TICK_MS : -1);
    uint64_t now = now_ms();
    if (now - ticked >= TICK_MS) {
      is_waiting = collector_tick(self->collector, now);
      ticked = now;
    }
  }
  /* What has reached this machine already is still taken. */
  close(self->watched[0].fd);
  self->watched[0].fd = -1;
  for (uint64_t end = now_ms() + LAST_TURNS_MS; take_turn(self, 0) && now_ms() < end;)
    continue;
  while (self->senders)
    drop_sender(self, self->senders - 1);
}

static int listen_on(const struct addrinfo *address) {
  int fd = socket(address->ai_family, address->ai_socktype | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0)
    return -1;
  bool is_udp = address->ai_socktype == SOCK_DGRAM;
  if (address->ai_family == AF_INET6)
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
  if (is_udp && address->ai_family == AF_INET6)
    setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &(int){1}, sizeof(int));
  else if (is_udp)
    setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int));
  /* A large buffer rides out a stall of the disk. The system caps it at net.core.rmem_max. */
  setsockopt(fd, SOL_SOCKET, is_udp ? SO_RCVBUF : SO_REUSEADDR, &(int){is_udp ? SOCKET_BUFFER : 1},
             sizeof(int));
  if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 &&
      (is_udp || listen(fd, SOMAXCONN) == 0))
    return fd;
  int error = errno;
  close(fd);
  errno = error;
  return -1;
}

static bool is_listed_earlier(const struct addrinfo *list, const struct addrinfo *address) {
  for (; list != address; list = list->ai_next)
    if (list->ai_addrlen == address->ai_addrlen &&
        memcmp(list->ai_addr, address->ai_addr, list->ai_addrlen) == 0)
      return true;
  return false;
}

static void open_listeners(struct receiver *self, const struct endpoint *endpoint) {
  int error = 0;
  for (const struct addrinfo *address = endpoint->addresses;
       address && self->listeners < MAX_LISTENERS && error != EADDRINUSE;
       address = address->ai_next) {
    if (is_listed_earlier(endpoint->addresses, address))
      continue;
    int fd = listen_on(address);
    if (fd < 0)
      error = errno;
    else
      self->watched[++self->listeners] = (struct pollfd){fd, POLLIN, 0};
  }
  if (!self->listeners || error == EADDRINUSE)
    die(EXIT_FAILED, "%s: cannot listen there: %s", endpoint->url, strerror(error));
}

static void announce(const struct receiver *self) {
  for (size_t i = 1; i <= self->listeners; i++) {
    struct sockaddr_storage address;
    char text[ADDRESS_TEXT_SIZE];
    if (getsockname(self->watched[i].fd, (struct sockaddr *)&address,
                    &(socklen_t){sizeof address}) == 0)
      complain("listening on %s://%s", self->is_udp ? "udp" : "tcp",
               address_text(&address, sizeof address, text));
  }
}

static int watch_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  struct sigaction hang_up;
  if (sigaction(SIGHUP, NULL, &hang_up) == 0 &&
      hang_up.sa_handler != SIG_IGN) /* Not under nohup. */
    sigaddset(&signals, SIGHUP);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
  int fd = signalfd(-1, &signals, SFD_CLOEXEC);
  if (fd < 0)
    die(EXIT_FAILED, "cannot watch for signals: %m");
  return fd;
}

/* Each sender and each open trace takes a descriptor. */
static void allow_descriptors(size_t senders) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  size_t needed = senders + MAX_OPEN_TRACES + 32;
  if (limit.rlim_max < needed)
    warning("%zu senders may need %zu open files, which is more than `ulimit -Hn` allows", senders,
            needed);
}

void receive_traces(const struct receiver_options *options) {
  const char *key_file = options->key_file;
  const size_t max_senders = options->max_senders;
  uint8_t key[KEY_SIZE];
  if (key_file)
    key_load(key_file, key);
  struct endpoint endpoint = endpoint_parse(options->url, true);
  if (!key_file && !options->takes_anybody && !endpoint_is_loopback(&endpoint))
    die(EXIT_USAGE,
        "%s: anybody who can reach that address could store traces here; give --key-file, or "
        "--from-anybody to allow that",
        options->url);
  struct receiver self = {
      .is_udp = endpoint.is_udp, .key = key_file ? key : NULL, .max_senders = max_senders};
  self.udp_signer = signer_for(self.key, (const uint64_t[2]){0});
  self.watched = must_have(calloc(1 + MAX_LISTENERS + max_senders, sizeof *self.watched));
  self.connections = must_have(calloc(max_senders, sizeof(struct connection *)));
  self.watched[0] = (struct pollfd){watch_signals(), POLLIN, 0};
  allow_descriptors(max_senders);
  open_listeners(&self, &endpoint);
  freeaddrinfo(endpoint.addresses);
  struct store *store = store_open(options->output, options->max_size);
  if (!store)
    exit(EXIT_FAILED);
  self.collector = collector_open(store, !self.is_udp);
  announce(&self);
  serve_until_signal(&self);
  struct collector_totals totals = collector_close(self.collector);
  complain("%s: received %s of %s, %s; %s lost, %s refused", options->output,
           as_count(totals.events, "event", "s").text, as_count(totals.traces, "trace", "s").text,
           as_size(totals.bytes).text, as_count(totals.lost, "event", "s").text,
           as_count(totals.refused, "packet", "s").text);
  free(self.watched);
  free(self.connections);
}
