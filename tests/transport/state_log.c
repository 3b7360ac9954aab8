/* What a sender remembers of the state of processes, over a long recording. */
#include "tools/net/state_log.h"

#include <string.h>

#include "libctftrace/ctf/packet.h"
#include "tests/support/unit.h"

enum { PROCESSES = 5000, NOTES_SIZE = 8000, LIVE = 7, PINNED = 11, MS_APART = 1000 };

static struct state_log the_log;
static uint64_t messages;

static void add(uint32_t process, uint32_t ring, uint64_t index, uint64_t oldest_queued) {
  static struct {
    struct packet_head head;
    char notes[NOTES_SIZE];
  } packet;
  packet.head = (struct packet_head){
      .process = process, .ring = ring, .ring_events_before = index, .event_count = 1};
  const struct frame frame = {.number = ++messages,
                              .data = (const uint8_t *)&packet,
                              .size = ring == RING_OF_NOTES ? sizeof packet : sizeof packet.head};
  state_log_add(&the_log, &frame, oldest_queued, (uint64_t)process * MS_APART);
}

/* All but one end. No message is settled from process `stalled` on. Counts what is left of each. */
static void run_processes(uint32_t stalled, unsigned packets[PROCESSES]) {
  uint64_t oldest_queued = 0;
  state_log_init(&the_log);
  state_log_pin(&the_log, PINNED);
  for (uint32_t process = 1; process < PROCESSES; process++) {
    if (process <= stalled)
      oldest_queued = messages + 1;
    add(process, RING_OF_LIFE, 0, oldest_queued);
    add(process, RING_OF_NOTES, 0, oldest_queued);
    if (process != LIVE)
      add(process, RING_OF_LIFE, 1, oldest_queued);
  }
  for (const struct frame *frame; (frame = state_log_first(&the_log)); state_log_pop(&the_log)) {
    struct packet_head head;
    memcpy(&head, frame->data, sizeof head);
    packets[head.process]++;
  }
  state_log_free(&the_log);
}

START_TEST(ended_processes_are_forgotten_unless_their_events_are_kept) {
  unsigned packets[PROCESSES] = {0}, remembered = 0;
  run_processes(PROCESSES, packets);
  for (int i = 0; i < PROCESSES; i++)
    remembered += packets[i] > 0;
  ck_assert_uint_lt(remembered, 600);
  ck_assert_uint_eq(packets[LIVE], 2);
  ck_assert_uint_eq(packets[PINNED], 3);
}

START_TEST(a_process_is_remembered_while_its_events_may_be_in_the_queue) {
  unsigned packets[PROCESSES] = {0};
  run_processes(100, packets);
  ck_assert_uint_eq(packets[50], 0);
  for (int i = 95; i < PROCESSES; i++)
    ck_assert_uint_eq(packets[i], 3);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, ended_processes_are_forgotten_unless_their_events_are_kept);
  tcase_add_test(tests, a_process_is_remembered_while_its_events_may_be_in_the_queue);
}
