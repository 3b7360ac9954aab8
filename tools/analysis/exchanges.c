/* Ends the waits on a connection, and adds them to its peer; see exchanges.h. */
#include "tools/analysis/exchanges.h"

#include <stdlib.h>

#include "tools/analysis/event.h"
#include "tools/util/message.h"

struct latency *latency_of(struct file *peer) {
  if (!peer->latency)
    peer->latency = must_have(calloc(1, sizeof *peer->latency));
  return peer->latency;
}

uint64_t exchange_counted_ns(const struct analysis *analysis, const struct exchange *exchange,
                             int64_t from_ns, int64_t to_ns) {
  return exchange->image->selected
             ? time_between(within_window(analysis, from_ns), within_window(analysis, to_ns))
             : 0;
}

void exchange_end_answer(struct exchange *exchange) {
  if (exchange->state == ANSWERING && exchange->counts)
    histogram_add(&exchange->peer->latency->answers,
                  time_between(exchange->asked_ns, exchange->heard_ns));
  exchange->state = QUIET;
}

bool exchange_waits(const struct exchange *exchange) {
  return exchange->state == CONNECTING || exchange->state == ASKED;
}

void exchange_lose_track(struct exchange *exchange) {
  exchange->peer->latency->has_gaps |= exchange_waits(exchange);
  exchange_end_answer(exchange);
}

void exchange_give_up(struct analysis *analysis, struct exchange *exchange, int64_t now_ns) {
  uint64_t waited_ns = exchange_counted_ns(analysis, exchange, exchange->asked_ns, now_ns);
  if (waited_ns && exchange_waits(exchange))
    peer_add_unanswered(exchange->peer, waited_ns);
  exchange_end_answer(exchange);
}

void exchange_pass_gaps(struct exchange *exchange) {
  if (exchange->state != QUIET && exchange->asked_ns < exchange->image->exchanges_from_ns) {
    exchange->peer->latency->has_gaps = true;
    exchange->state = QUIET;
  }
}

struct exchange *exchange_new(struct analysis *analysis) {
  struct exchange *exchange = analysis->spare_exchanges;
  size_t index = analysis->exchanges.count;
  if (!exchange)
    return dict_get(&analysis->exchanges, &index, sizeof index, sizeof *exchange, NULL);
  analysis->spare_exchanges = exchange->next_spare;
  return exchange;
}

void peer_add_unanswered(struct file *peer, uint64_t waited_ns) {
  latency_of(peer)->unanswered++;
  peer->latency->unanswered_ns += waited_ns;
}

void exchange_join(struct exchange *exchange) {
  exchange->descriptors++;
}

void exchange_leave(struct exchange *exchange, int64_t now_ns, int64_t unseen_ns) {
  struct analysis *analysis = exchange->analysis;
  exchange->left_ns = later_of(exchange->left_ns, now_ns);
  exchange->unseen_ns = later_of(exchange->unseen_ns, unseen_ns);
  if (--exchange->descriptors)
    return;
  bool may_be_unseen = exchange->asked_ns <= exchange->unseen_ns;
  if (!may_be_unseen || exchange->state != ANSWERING)
    exchange_pass_gaps(exchange);
  if (may_be_unseen)
    exchange_lose_track(exchange);
  exchange_give_up(analysis, exchange, exchange->left_ns);
  exchange->next_spare = analysis->spare_exchanges;
  analysis->spare_exchanges = exchange;
}
