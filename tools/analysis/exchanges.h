/* Inside the analysis: the wait on one connection to a server, and how it ends. */
#pragma once

#include "tools/analysis/sums.h"

/* What the program has waited for one server. */
struct latency {
  uint64_t connects, connect_ns;
  uint64_t answer_ns, first_byte_ns;
  uint64_t unanswered, unanswered_ns;
  struct histogram answers;
  bool has_gaps; /* Some of its traffic could not be timed. */
};

/* The state of one connection. Copies of its descriptor share it, in whichever process. */
struct exchange {
  struct analysis *analysis;
  struct file *peer;
  const struct image *image; /* Of the latest call. */
  enum { QUIET, CONNECTING, CONNECTED, ASKED, ANSWERING } state;
  int64_t
      asked_ns; /* The start of the connect or the request; when CONNECTED, the connect's end. */
  int64_t heard_ns;        /* The end of the latest read that had bytes. */
  int64_t heard_before_ns; /* And of the one before it, in the same answer; or else `asked_ns`. */
  int64_t left_ns, unseen_ns; /* The latest of those that exchange_leave() was given. */
  bool has_several_peers;
  bool counts; /* The answer so far does. */
  unsigned descriptors;
  struct exchange *next_spare;
};

struct latency *latency_of(struct file *peer);
void peer_add_unanswered(struct file *peer, uint64_t waited_ns);

/* The caller fills it in. */
struct exchange *exchange_new(struct analysis *analysis);
/* A connection has one descriptor more, or one less. Its holder waited until `now_ns`, and may have
 * made calls that the trace lacks until `unseen_ns`. Either may be INT64_MIN. */
void exchange_join(struct exchange *exchange);
void exchange_leave(struct exchange *exchange, int64_t now_ns, int64_t unseen_ns);

bool exchange_waits(const struct exchange *exchange);
/* The part of that time that counts. */
uint64_t exchange_counted_ns(const struct analysis *analysis, const struct exchange *exchange,
                             int64_t from_ns, int64_t to_ns);

/* An answer is over once the next request is made, or the connection ends. */
void exchange_end_answer(struct exchange *exchange);
/* No answer will come. */
void exchange_give_up(struct analysis *analysis, struct exchange *exchange, int64_t now_ns);
/* The trace cannot tell whether it came. */
void exchange_lose_track(struct exchange *exchange);
/* Forgets a wait whose real end may be missing from the trace. */
void exchange_pass_gaps(struct exchange *exchange);
