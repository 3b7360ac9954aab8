/* Times each connection to a server from a connect or a request to its answer, in whichever call
 * the program waits meanwhile; and sums clients by host. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"

static struct exchange **place_of(struct analysis *analysis, const struct event *event,
                                  int64_t fd) {
  return descriptor_exchange(descriptors_of(analysis, event), fd);
}

/* NULL unless the peer is a server, and the calls on this connection are all there. */
static struct exchange *exchange_of(struct analysis *analysis, const struct event *event,
                                    struct file *peer, int64_t fd) {
  if (peer->role != ROLE_SERVER)
    return NULL;
  struct latency *latency = latency_of(peer);
  struct exchange **place = place_of(analysis, event, fd);
  if (!place || analysis->options.filtered || event->time_ns < event->image->exchanges_from_ns) {
    latency->has_gaps |= event->counts;
    return NULL;
  }
  if (!*place) {
    *place = exchange_new(analysis);
    **place = (struct exchange){analysis,
                                peer,
                                event->image,
                                .heard_ns = INT64_MIN,
                                .left_ns = INT64_MIN,
                                .unseen_ns = INT64_MIN,
                                .descriptors = 1};
  }
  struct exchange *exchange = *place;
  exchange_pass_gaps(exchange);
  exchange->image = event->image;
  exchange_pass_gaps(exchange);
  if (exchange->peer != peer) { /* Datagrams may go to one peer after another. */
    exchange_lose_track(exchange);
    exchange->has_several_peers = true;
    exchange->peer = peer;
  }
  return exchange;
}

static void end_connect(struct analysis *analysis, const struct event *event,
                        struct exchange *exchange, int64_t end_ns) {
  struct latency *latency = exchange->peer->latency;
  latency->connects += event->counts;
  latency->connect_ns += exchange_counted_ns(analysis, exchange, exchange->asked_ns, end_ns);
  exchange->state = CONNECTED;
  exchange->asked_ns = end_ns;
}

/* The call says nothing of the peer yet. */
static bool must_try_again(const struct event *event) {
  uint64_t error = number(event, F_error);
  return error == EAGAIN || error == EINPROGRESS || error == EALREADY || error == EINTR;
}

void peer_connect(struct analysis *analysis, const struct event *event, struct file *peer,
                  int64_t fd) {
  peer->role = ROLE_SERVER;
  struct exchange *exchange = exchange_of(analysis, event, peer, fd);
  if (!exchange || (exchange->state != CONNECTING && number(event, F_error) == EISCONN))
    return;
  if (exchange->state != CONNECTING) {
    exchange_end_answer(exchange);
    exchange->state = CONNECTING;
    exchange->asked_ns = start_of(event);
  }
  /* A send that connects has sent its request at its start, and its answer has the handshake. */
  bool has_sent = integer(event, F_ret) > 0;
  if (!must_try_again(event))
    end_connect(analysis, event, exchange,
                has_sent ? later_of(start_of(event), exchange->asked_ns) : event->time_ns);
}

bool peer_is_awaited(struct analysis *analysis, const struct event *event, int64_t fd) {
  struct exchange **place = place_of(analysis, event, fd);
  return place && *place && exchange_waits(*place);
}

bool peer_check(struct analysis *analysis, const struct event *event, struct file *peer,
                int64_t fd) {
  struct exchange *exchange = exchange_of(analysis, event, peer, fd);
  if (!exchange || exchange->state != CONNECTING)
    return false;
  end_connect(analysis, event, exchange, event->time_ns);
  return true;
}

static void hear(struct analysis *analysis, const struct event *event, struct exchange *exchange,
                 int64_t now_ns) {
  struct latency *latency = exchange->peer->latency;
  if (exchange->state == ANSWERING) {
    latency->answer_ns += exchange_counted_ns(analysis, exchange, exchange->heard_ns, now_ns);
    exchange->counts |= event->counts;
    exchange->heard_before_ns = exchange->heard_ns;
  } else if (exchange->state != QUIET) {
    uint64_t waited_ns = exchange_counted_ns(analysis, exchange, exchange->asked_ns, now_ns);
    latency->answer_ns += waited_ns;
    latency->first_byte_ns += waited_ns;
    exchange->state = ANSWERING;
    exchange->counts = event->counts;
    exchange->heard_before_ns = exchange->asked_ns;
  }
  exchange->heard_ns = now_ns;
}

/* Undoes the latest hear() of an answer. */
static void take_back(struct analysis *analysis, struct exchange *exchange) {
  struct latency *latency = exchange->peer->latency;
  uint64_t added_ns =
      exchange_counted_ns(analysis, exchange, exchange->heard_before_ns, exchange->heard_ns);
  latency->answer_ns -= added_ns;
  exchange->heard_ns = exchange->heard_before_ns;
  if (exchange->heard_ns == exchange->asked_ns) {
    latency->first_byte_ns -= added_ns;
    exchange->state = QUIET;
  }
}

static bool has_bytes(const struct event *event) {
  return integer(event, F_ret) > 0 || number(event, F_bytes);
}

/* With no connect or accept, the side that sends the first datagram is the client. */
static void note_datagram(const struct analysis *analysis, const struct event *event,
                          struct file *peer, enum peer_role role) {
  if (!peer->role && text_of(event, F_address) && !analysis->options.filtered &&
      event->image->exchanges_from_ns == INT64_MIN)
    peer->role = role;
}

void peer_write(struct analysis *analysis, const struct event *event, struct file *peer,
                int64_t fd) {
  note_datagram(analysis, event, peer, ROLE_SERVER);
  struct exchange *exchange = exchange_of(analysis, event, peer, fd);
  if (!exchange || must_try_again(event))
    return;
  if (exchange->state == CONNECTING)
    end_connect(analysis, event, exchange, later_of(start_of(event), exchange->asked_ns));
  if (!has_bytes(event))
    return;
  /* Another thread may have read the answer before this call returned. That read was then taken
   * for more of the last answer. */
  bool is_answered = exchange->heard_ns > start_of(event);
  int64_t heard_ns = exchange->heard_ns;
  if (is_answered && exchange->state == ANSWERING)
    take_back(analysis, exchange);
  exchange_end_answer(exchange);
  exchange->state = ASKED;
  exchange->asked_ns = start_of(event);
  if (is_answered)
    hear(analysis, event, exchange, heard_ns);
}

/* A datagram need not name its sender. It is taken for the answer where only that peer can know the
 * socket's address: the kernel chose it, and the socket has sent to no other. */
static struct file *likely_sender(struct analysis *analysis, const struct event *event,
                                  struct file *file, int64_t fd) {
  bool is_named = file->role == ROLE_SERVER || (text_of(event, F_address) && is_true_address(file));
  struct exchange **place = is_named ? NULL : place_of(analysis, event, fd);
  if (!place || !*place || !has_bytes(event))
    return file;
  if (!(*place)->has_several_peers && !is_local_address(file_in_use(analysis, event, fd)))
    return (*place)->peer;
  exchange_lose_track(*place);
  return file;
}

void peer_read(struct analysis *analysis, const struct event *event, struct file *peer,
               int64_t fd) {
  peer = likely_sender(analysis, event, peer, fd);
  note_datagram(analysis, event, peer, ROLE_CLIENT);
  struct exchange *exchange = exchange_of(analysis, event, peer, fd);
  if (!exchange || must_try_again(event))
    return;
  if (exchange->state == CONNECTING)
    end_connect(analysis, event, exchange, event->time_ns);
  if (has_bytes(event))
    hear(analysis, event, exchange, event->time_ns);
  else if (number(event, F_error) || !value_of(event, F_count) || number(event, F_count))
    exchange_give_up(analysis, exchange, event->time_ns);
}

void peers_leave_with(struct process *process) {
  bool is_traced = process->image && !process->in_exec;
  descriptors_empty(&process->descriptors, process->end_ns,
                    is_traced      ? INT64_MIN
                    : process->end ? process->end_ns
                                   : INT64_MAX);
}

void peers_finish(struct analysis *analysis) {
  DICT_EACH(struct process, process, analysis->processes)
    peers_leave_with(process);
}

void peers_free(struct analysis *analysis) {
  DICT_EACH(struct file, file, analysis->files) {
    if (file->latency)
      histogram_free(&file->latency->answers);
    free(file->latency);
  }
  dict_free(&analysis->exchanges);
}

/* Servers */

const struct column peer_columns[] = {
    {"latency_ns", "latency", CELL_TIME, IN_TEXT},
    {"answers", "answers", CELL_COUNT, IN_TEXT},
    {"p50_ns", "p50", CELL_TIME, IN_TEXT},
    {"p99_ns", "p99", CELL_TIME, IN_TEXT},
    {"max_ns", "max", CELL_TIME, IN_TEXT_IF_WIDE},
    {"first_byte_ns", "to first byte", CELL_TIME, IN_PAGE},
    {"connects", "connects", CELL_COUNT, IN_TEXT_IF_WIDE},
    {"connect_ns", "connecting", CELL_TIME, IN_TEXT},
    {"unanswered", "unanswered", CELL_COUNT, IN_PAGE},
    {"unanswered_ns", "no answer", CELL_TIME, IN_TEXT},
    {"peer", "peer", CELL_TEXT, IN_TEXT},
    {0},
};

static bool is_unknown(const struct latency *latency) {
  return latency->has_gaps && !latency->answers.count;
}

struct cell latency_cell(const struct file *file) {
  const struct latency *latency = file->latency;
  return !latency || is_unknown(latency) ? (struct cell){0}
                                         : number_cell(latency->connect_ns + latency->answer_ns);
}

void fill_peers(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct file, file, analysis->files) {
    struct latency *latency = file->latency;
    if (!latency ||
        !(file->calls || latency->connect_ns || latency->answer_ns || latency->unanswered))
      continue;
    struct histogram *answers = &latency->answers;
    bool lacks = is_unknown(latency);
    ADD_ROW(table, latency_cell(file), number_unless(lacks, answers->count),
            number_unless(!answers->count, histogram_percentile(answers, 50)),
            number_unless(!answers->count, histogram_percentile(answers, 99)),
            number_unless(!answers->count, answers->max),
            number_unless(lacks, latency->first_byte_ns), number_unless(lacks, latency->connects),
            number_unless(lacks, latency->connect_ns), number_unless(lacks, latency->unanswered),
            number_unless(lacks, latency->unanswered_ns), text_cell(dict_key(file)));
  }
}

/* Clients */

const struct column client_columns[] = {
    {"time_ns", "time", CELL_TIME, IN_TEXT},
    {"connections", "connections", CELL_COUNT, IN_TEXT},
    {"calls", "calls", CELL_COUNT, IN_TEXT},
    {"bytes_read", "read", CELL_BYTES, IN_TEXT},
    {"bytes_written", "written", CELL_BYTES, IN_TEXT},
    {"errors", "errors", CELL_COUNT, IN_TEXT},
    {"host", "host", CELL_TEXT, IN_TEXT},
    {0},
};

/* Of "10.0.0.1:80" or "[::1]:80", the length of what precedes the port. Else 0. */
static size_t host_length(const struct file *file) {
  const char *name = dict_key(file), *colon = strrchr(name, ':');
  bool is_address = colon && (*name == '[' || isdigit((unsigned char)*name)) &&
                    !colon[1 + strspn(colon + 1, "0123456789")];
  return is_address ? (size_t)(colon - name) : 0;
}

bool has_unknown_role(const struct file *file) {
  return !file->role && (file->bytes_read || file->bytes_written) && host_length(file);
}

void fill_clients(struct analysis *analysis, struct table *table) {
  struct host {
    struct file sum;
    bool has_clients, may_have_more;
  };
  struct dict hosts = {0};
  DICT_EACH(const struct file, file, analysis->files) {
    bool is_client = file->role == ROLE_CLIENT && (file->calls || file->opens) && host_length(file);
    if (!is_client && !has_unknown_role(file))
      continue;
    struct host *host = dict_get(&hosts, dict_key(file), host_length(file), sizeof *host, NULL);
    host->has_clients |= is_client;
    host->may_have_more |= !is_client;
    host->sum.time_ns += file->time_ns;
    host->sum.opens += file->opens;
    host->sum.calls += file->calls;
    host->sum.bytes_read += file->bytes_read;
    host->sum.bytes_written += file->bytes_written;
    host->sum.errors += file->errors;
  }
  DICT_EACH(const struct host, host, hosts) {
    const struct file *sum = &host->sum;
    bool lacks = host->may_have_more;
    if (host->has_clients)
      ADD_ROW(table, number_unless(lacks, sum->time_ns), number_cell(sum->opens),
              number_unless(lacks, sum->calls), number_unless(lacks, sum->bytes_read),
              number_unless(lacks, sum->bytes_written), number_unless(lacks, sum->errors),
              text_cell(analysis_text(analysis, "%s", (const char *)dict_key(host))));
  }
  dict_free(&hosts);
}
