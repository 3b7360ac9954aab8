/* Holds packets of state, and forgets those of processes that have ended; see state_log.h. */
#include "tools/net/state_log.h"

#include <stdlib.h>
#include <string.h>

#include "libctftrace/ctf/packet.h"
#include "tools/util/message.h"

enum {
  PRUNE_STEP = 4 << 20,
  LAST_EVENTS_MS = 10000, /* A process's last events may follow the news of its end. */
  EVENTS_OF_A_LIFE = 2,   /* PROCESS_EVENT and PROCESS_END_EVENT. */
};

struct logged_packet {
  TAILQ_ENTRY(logged_packet) place;
  struct frame frame; /* It owns its data. */
  uint64_t added_ms;
  uint32_t process;
  bool ends_process;
};

void state_log_init(struct state_log *log) {
  *log = (struct state_log){.prune_at = PRUNE_STEP};
  TAILQ_INIT(&log->packets);
}

static void forget(struct state_log *log, struct logged_packet *packet) {
  TAILQ_REMOVE(&log->packets, packet, place);
  log->bytes -= sizeof *packet + packet->frame.size;
  free((void *)packet->frame.data);
  free(packet);
}

static void prune(struct state_log *log, uint64_t oldest_queued) {
  /* A process that ended well before the first message that is not settled has no events left. */
  uint64_t settled_ms = 0;
  struct logged_packet *packet, *next;
  TAILQ_FOREACH(packet, &log->packets, place)
  if (packet->frame.number < oldest_queued)
    settled_ms = packet->added_ms;
  struct dict ended = {0};
  TAILQ_FOREACH(packet, &log->packets, place)
  if (packet->ends_process && packet->added_ms + LAST_EVENTS_MS < settled_ms &&
      !dict_find(&log->pinned, &packet->process, sizeof packet->process))
    dict_get(&ended, &packet->process, sizeof packet->process, 1, NULL);
  for (packet = TAILQ_FIRST(&log->packets); packet; packet = next) {
    next = TAILQ_NEXT(packet, place);
    if (dict_find(&ended, &packet->process, sizeof packet->process))
      forget(log, packet);
  }
  dict_free(&ended);
  log->prune_at = 2 * log->bytes + PRUNE_STEP;
}

void state_log_add(struct state_log *log, const struct frame *frame, uint64_t oldest_queued,
                   uint64_t now_ms) {
  struct packet_head head;
  memcpy(&head, frame->data, sizeof head);
  struct logged_packet *packet = must_have(calloc(1, sizeof *packet));
  frame_keep(&packet->frame, frame);
  packet->added_ms = now_ms;
  packet->process = head.process;
  packet->ends_process =
      head.ring == RING_OF_LIFE && head.ring_events_before + head.event_count >= EVENTS_OF_A_LIFE;
  TAILQ_INSERT_TAIL(&log->packets, packet, place);
  log->bytes += sizeof *packet + frame->size;
  if (log->bytes >= log->prune_at)
    prune(log, oldest_queued);
}

void state_log_pin(struct state_log *log, uint32_t process) {
  dict_get(&log->pinned, &process, sizeof process, 1, NULL);
}

const struct frame *state_log_first(const struct state_log *log) {
  return TAILQ_EMPTY(&log->packets) ? NULL : &TAILQ_FIRST(&log->packets)->frame;
}

void state_log_pop(struct state_log *log) {
  forget(log, TAILQ_FIRST(&log->packets));
}

void state_log_free(struct state_log *log) {
  for (struct logged_packet *next, *packet = TAILQ_FIRST(&log->packets); packet; packet = next) {
    next = TAILQ_NEXT(packet, place);
    forget(log, packet);
  }
  dict_free(&log->pinned);
}
