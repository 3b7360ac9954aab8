/* The sender's queue and socket; see link.h. */
#include "tools/net/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "tools/util/message.h"
#include "tools/util/now.h"

enum {
  RETRY_MS = 200,
  GREETING_MS = 5000,
  FIRST_ANSWER_MS = 1000, /* The command does not wait longer to start. */
  PROBE_MS = 200,         /* Between hellos over UDP; */
  QUICK_PROBE_MS = 10,    /* and before one that follows other frames. */
  PROBE_PATIENCE_MS = 2000,
  SILENCE_MS = 30000, /* Without an answer from its machine, a connection counts as broken. */
  BUSY_MS = 1,
  CONNECTING_MS = 10,
  IDLE_MS = 200,
  BURST_BYTES = 64 << 10, /* Well within a receiver's socket buffer. */
};

struct message {
  TAILQ_ENTRY(message) place;
  struct frame frame; /* With the offset of its next piece. */
  enum urgency urgency;
  void *owner;
  uint64_t last_frame; /* How many frames its connection had carried with its last one. */
  uint8_t bytes[];
};
TAILQ_HEAD(message_list, message);

struct link {
  struct link_state state;
  struct endpoint endpoint;
  const struct addrinfo *address;
  bool has_key;
  uint8_t key[KEY_SIZE];
  struct signer signer;
  struct link_calls calls;
  struct message_list waiting, unconfirmed;

  int fd;
  uint64_t due_ms;      /* For the next attempt to connect, or for the greeting of this one. */
  uint64_t frames;      /* On this connection. */
  enum refusal refusal; /* The last. */
  bool is_greeting;     /* Within link_greet(). */
  uint8_t reply[REPLY_SIZE], out[FRAME_MAX];
  size_t reply_size, out_at, out_size;
  int64_t allowance; /* UDP: the bytes that the rate lets out now. */
  uint64_t allowance_ms;
  bool has_way_back; /* UDP: an answer or an error has come, so silence means absence. */
  uint64_t probed_ms, probed_frames, unanswered_ms;
};

/* The queue */

static size_t footprint(size_t size) {
  return sizeof(struct message) + size;
}

static bool has_space(const struct link *link, size_t size, enum urgency urgency) {
  size_t limit = urgency == LINK_PLAIN ? LINK_QUEUE_MAX : 2 * LINK_QUEUE_MAX;
  return size <= MESSAGE_MAX && link->state.queued + footprint(size) <= limit;
}

bool link_add(struct link *link, const struct frame *frame, enum urgency urgency, void *owner) {
  struct message *message =
      has_space(link, frame->size, urgency) ? malloc(footprint(frame->size)) : NULL;
  if (!message)
    return false;
  *message = (struct message){.frame = *frame, .urgency = urgency, .owner = owner};
  message->frame.total = frame->size;
  message->frame.stride = (link->endpoint.is_udp ? link->endpoint.datagram : FRAME_MAX) -
                          frame_overhead(strlen(frame->name), link->has_key);
  if (frame->size)
    memcpy(message->bytes, frame->data, frame->size);
  link->state.queued += footprint(frame->size);
  if (urgency == LINK_AHEAD)
    TAILQ_INSERT_HEAD(&link->waiting, message, place);
  else
    TAILQ_INSERT_TAIL(&link->waiting, message, place);
  return true;
}

static void discard(struct link *link, struct message_list *list, struct message *message) {
  TAILQ_REMOVE(list, message, place);
  link->state.queued -= footprint(message->frame.total);
  free(message);
}

static bool is_further_copy(const struct message *message) {
  return message->urgency > LINK_VITAL;
}

static void settle(struct link *link, struct message_list *list, struct message *message,
                   bool is_delivered) {
  message->frame.data = message->bytes;
  message->frame.size = message->frame.total;
  if (!is_further_copy(message))
    link->calls.on_settle(link->calls.argument, message->owner, &message->frame, is_delivered);
  link->state.progress_ms = now_ms();
  discard(link, list, message);
}

/* Puts what may not have arrived back in front of what has not been sent. */
static void rewind_queue(struct link *link) {
  TAILQ_CONCAT(&link->unconfirmed, &link->waiting, place);
  TAILQ_CONCAT(&link->waiting, &link->unconfirmed, place);
  for (struct message *next, *message = TAILQ_FIRST(&link->waiting); message; message = next) {
    next = TAILQ_NEXT(message, place);
    message->frame.offset = 0;
    if (is_further_copy(message))
      discard(link, &link->waiting, message);
  }
}

void link_drop(struct link *link, bool all) {
  if (all)
    rewind_queue(link);
  for (struct message *next, *message = TAILQ_FIRST(&link->waiting); message; message = next) {
    next = TAILQ_NEXT(message, place);
    if (all || (message->urgency == LINK_PLAIN && !message->frame.offset))
      settle(link, &link->waiting, message, false);
  }
}

/* Puts the next piece of the first message into `out`. */
static void frame_next(struct link *link) {
  struct message *message = TAILQ_FIRST(&link->waiting);
  struct frame *frame = &message->frame;
  uint32_t rest = frame->total - frame->offset;
  frame->size = rest < frame->stride ? rest : frame->stride;
  frame->data = message->bytes + frame->offset;
  link->out_size = frame_write(frame, &link->signer, link->out);
  link->out_at = 0;
  frame->offset += frame->size;
  message->last_frame = ++link->frames;
  if (frame->offset < frame->total)
    return;
  TAILQ_REMOVE(&link->waiting, message, place);
  TAILQ_INSERT_TAIL(&link->unconfirmed, message, place);
}

/* The socket */

static void hang_up(struct link *link, const char *trouble) {
  if (link->fd >= 0)
    close(link->fd);
  if (!link->state.trouble && !link->is_greeting)
    warning("%s: %s; trying again", link->endpoint.url, trouble);
  if (link->state.connected)
    rewind_queue(link);
  link->fd = -1;
  link->state.connected = false;
  link->state.trouble = trouble;
  link->frames = link->reply_size = link->out_at = link->out_size = 0;
  link->due_ms = now_ms() + RETRY_MS;
  link->address = link->address->ai_next ? link->address->ai_next : link->endpoint.addresses;
}

/* Another address of the same name is tried at once, and without a word. */
static void fail(struct link *link, int error) {
  link->has_way_back = true;
  if (link->state.connected || !link->address->ai_next) {
    hang_up(link, strerror(error));
    return;
  }
  if (link->fd >= 0)
    close(link->fd);
  link->fd = -1;
  link->due_ms = link->reply_size = 0;
  link->address = link->address->ai_next;
}

static void start_connecting(struct link *link) {
  const struct addrinfo *to = link->address;
  link->fd = socket(to->ai_family, to->ai_socktype | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (link->fd < 0 ||
      (connect(link->fd, to->ai_addr, to->ai_addrlen) != 0 && errno != EINPROGRESS)) {
    fail(link, errno);
  } else if (link->endpoint.is_udp) {
    link->due_ms = now_ms() + FIRST_ANSWER_MS;
    link->probed_ms = link->unanswered_ms = 0;
  } else {
    setsockopt(link->fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENCE_MS}, sizeof(int));
    setsockopt(link->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    link->due_ms = now_ms() + GREETING_MS;
  }
}

static void on_connected(struct link *link) {
  link->state.connected = true;
  link->calls.on_connect(link->calls.argument);
}

static void on_greeting(struct link *link, const uint64_t challenge[2]) {
  const struct frame hello = {.kind = FRAME_HELLO, .stride = FRAME_MAX};
  link->signer = signer_for(link->has_key ? link->key : NULL, challenge);
  link->out_size = frame_write(&hello, &link->signer, link->out);
  link->frames = 1;
  on_connected(link);
}

static void settle_through(struct link *link, uint64_t frames, bool is_delivered) {
  struct message *next, *message = TAILQ_FIRST(&link->unconfirmed);
  for (; message && message->last_frame <= frames; message = next) {
    next = TAILQ_NEXT(message, place);
    settle(link, &link->unconfirmed, message, is_delivered);
  }
}

static void on_taken(struct link *link, uint64_t frames, bool are_refused) {
  link->has_way_back = true;
  link->is_greeting = false;
  link->unanswered_ms = 0;
  if (!link->state.connected)
    on_connected(link);
  if (are_refused)
    link->state.trouble = "the receiver could not store them; see its messages";
  settle_through(link, frames, !are_refused);
}

static void on_reply(struct link *link) {
  struct reply reply;
  enum refusal why = reply_read(link->reply, &reply);
  bool is_udp = link->endpoint.is_udp, is_open = is_udp || link->state.connected;
  link->reply_size = 0;
  if (!why && reply.kind == REPLY_GREETING && !is_open) {
    on_greeting(link, reply.value);
  } else if (!why && reply.kind == REPLY_TAKEN && is_open) {
    on_taken(link, reply.value[0], reply.value[1]);
  } else if (!why && reply.kind == REPLY_MISSING && is_udp) {
    link->calls.on_missing(link->calls.argument, reply.value[0], reply.value[1]);
  } else {
    bool has_reason =
        reply.kind == REPLY_REFUSAL && reply.value[0] > ACCEPTED && reply.value[0] < REFUSALS;
    link->refusal = why ? why : has_reason ? reply.value[0] : REFUSED_PROTOCOL;
    link->has_way_back = true;
    hang_up(link, refusal_texts[link->refusal]);
  }
}

/* It is bounded, so that a peer that never stops talking cannot hold the drain. */
static void read_replies(struct link *link) {
  for (int i = 0; i < 1024 && link->fd >= 0; i++) {
    ssize_t size = recv(link->fd, link->reply + link->reply_size, REPLY_SIZE - link->reply_size, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
      return;
    if (size <= 0)
      fail(link, size ? errno : ECONNRESET);
    else if ((link->reply_size += size) == REPLY_SIZE)
      on_reply(link);
  }
}

static bool has_output(const struct link *link) {
  return link->state.connected && (link->out_at < link->out_size || !TAILQ_EMPTY(&link->waiting));
}

/* Any failure shows in read_replies() too, after the receiver's reason for it. */
static void write_stream(struct link *link) {
  while (has_output(link)) {
    if (link->out_at == link->out_size)
      frame_next(link);
    ssize_t size =
        send(link->fd, link->out + link->out_at, link->out_size - link->out_at, MSG_NOSIGNAL);
    if (size < 0)
      return;
    link->out_at += size;
  }
}

static void refill_allowance(struct link *link) {
  uint64_t now = now_ms(), passed = now - link->allowance_ms;
  int64_t most = BURST_BYTES + link->endpoint.rate / 500;
  link->allowance += link->endpoint.rate * (passed < 1000 ? passed : 1000) / 1000;
  link->allowance = link->allowance < most ? link->allowance : most;
  link->allowance_ms = now;
}

static bool is_passing(int error) {
  return error == EAGAIN || error == EINTR || error == ENOBUFS;
}

static void write_datagrams(struct link *link) {
  refill_allowance(link);
  while (has_output(link) && link->allowance > 0) {
    if (link->out_at == link->out_size)
      frame_next(link);
    ssize_t size = send(link->fd, link->out, link->out_size, 0);
    if (size < 0 && is_passing(errno))
      return;
    if (size < 0) {
      fail(link, errno);
      return;
    }
    link->allowance -= (int64_t)link->out_size;
    link->out_at = link->out_size;
    if (!link->has_way_back)
      settle_through(link, link->frames, true);
  }
}

/* A hello asks whether the receiver is there, and so whether it was for the frames before it. */
static void probe(struct link *link) {
  uint64_t now = now_ms(), frames = link->frames - (link->out_at < link->out_size);
  bool has_news = link->has_way_back && frames != link->probed_frames;
  unsigned pause = has_news ? QUICK_PROBE_MS : PROBE_MS;
  if (now < link->probed_ms + pause)
    return;
  /* Pauses are added up, and not clock time, so that a stop of this process blames nobody. */
  if (link->has_way_back && (link->unanswered_ms += pause) > PROBE_PATIENCE_MS) {
    fail(link, ETIMEDOUT);
    return;
  }
  uint8_t bytes[FRAME_HEAD_SIZE + SIGNATURE_SIZE];
  const struct frame hello = {.kind = FRAME_HELLO, .number = frames, .stride = FRAME_MAX};
  link->probed_ms = now;
  link->probed_frames = frames;
  if (send(link->fd, bytes, frame_write(&hello, &link->signer, bytes), 0) < 0 && !is_passing(errno))
    fail(link, errno);
}

unsigned link_work(struct link *link) {
  bool is_udp = link->endpoint.is_udp;
  read_replies(link);
  if (link->fd >= 0 && !link->state.connected && now_ms() >= link->due_ms) {
    if (is_udp && !link->has_way_back)
      on_connected(link);
    else
      fail(link, ETIMEDOUT);
  }
  while (link->fd < 0 && now_ms() >= link->due_ms)
    start_connecting(link);
  (is_udp ? write_datagrams : write_stream)(link);
  if (is_udp && link->fd >= 0)
    probe(link);
  if (!link->state.connected)
    return link->fd < 0 ? RETRY_MS : CONNECTING_MS;
  return has_output(link) ? BUSY_MS : IDLE_MS;
}

void link_wait(struct link *link) {
  bool writes = has_output(link);
  struct pollfd watched = {link->fd, POLLIN | (writes && !link->endpoint.is_udp ? POLLOUT : 0), 0};
  poll(&watched, 1, writes ? BUSY_MS : CONNECTING_MS);
  link_work(link);
}

enum refusal link_greet(struct link *link) {
  link->is_greeting = true;
  link_work(link);
  uint64_t end = now_ms() + FIRST_ANSWER_MS;
  while (link->is_greeting && !link->state.trouble && now_ms() < end)
    link_wait(link);
  link->is_greeting = false;
  return link->refusal;
}

struct link *link_open(const struct endpoint *endpoint, const uint8_t *key,
                       struct link_calls calls) {
  struct link *link = must_have(calloc(1, sizeof *link));
  link->endpoint = *endpoint;
  link->address = endpoint->addresses;
  link->calls = calls;
  link->fd = -1;
  link->has_key = key;
  if (key)
    memcpy(link->key, key, KEY_SIZE);
  link->signer = signer_for(key, (const uint64_t[2]){0});
  TAILQ_INIT(&link->waiting);
  TAILQ_INIT(&link->unconfirmed);
  return link;
}

const struct link_state *link_state(const struct link *link) {
  return &link->state;
}

void link_close(struct link *link) {
  link_drop(link, true);
  if (link->fd >= 0)
    close(link->fd);
  explicit_bzero(link, sizeof *link);
  free(link);
}
