/* Takes events from the serializers. Those that need only their payload go through the inline code
 * once more, here: it can read the monotonic clock, and find TLS that is not static. */
#include "libctftrace/event/commit.h"

#include <string.h>

#include <ctftrace/detail/text.h>

#include "libctftrace/event/event.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/threads.h"

#define CALLER_OR_OURS(caller) ((caller) ? (caller) : __builtin_return_address(0))

/* A slot's `plain` is 0, or 1 plus the part in a run of such an event. */
CTFTRACE_INLINE_ unsigned char *try_plainly(struct ctftrace_record *record, ctftrace_site *site,
                                            size_t size, const struct ctftrace_run *run) {
  const struct ctftrace_slot *slot = ctftrace_slot_(site);
  uint8_t state = LOAD_ACQUIRE(slot->state), plain = LOAD_ACQUIRE(slot->plain);
  /* The limit is 0 while the ring is full. The inline code has then read the clock in vain once. */
  if (!CTFTRACE_WRITES_INLINE_ || !plain ||
      (state != CTFTRACE_STATE_CALL &&
       (state != CTFTRACE_STATE_FAST || !LOAD(*own()->open.id_limit))))
    return NULL;
  *record = run ? ctftrace_new_record_(site, plain - 1, *run)
                : ctftrace_new_record_(site, CTFTRACE_NO_RUN_, (struct ctftrace_run){0});
  return ctftrace_enter_thread_(record, &own()->open, LOAD(slot->id), size,
                                process.counts_cycles ? NULL : monotonic_ns);
}

CTFTRACE_INLINE_ void publish_plainly(struct ctftrace_record *record, unsigned char *payload,
                                      size_t size, struct ctftrace_run *run) {
  ctftrace_publish_(record, payload, size);
  if (run)
    *run = record->run;
}

CTFTRACE_INLINE_ bool commit_plainly(ctftrace_site *site, const unsigned char *payload, size_t size,
                                     struct ctftrace_run *run) {
  enum { USUAL_SIZE = 32 }; /* A copy of a fixed size needs no call. */
  struct ctftrace_record record;
  unsigned char *at = try_plainly(&record, site, larger(size, USUAL_SIZE), run);
  if (at)
    publish_plainly(
        &record, size <= USUAL_SIZE ? memcpy(at, payload, USUAL_SIZE) : memcpy(at, payload, size),
        size, run);
  return at;
}

/* A rejected begin still needs its run, and an end has no duration yet. */
CTFTRACE_INLINE_ bool is_rejected(ctftrace_site *site, const unsigned char *payload, size_t size,
                                  const struct ctftrace_text *texts,
                                  const struct ctftrace_run *run) {
  const struct event_class *class = run || !size ? NULL : class_of(site);
  return class && prefilter_rejects(&class->prefilter, payload, texts);
}

/* This and write_texts() stand apart, so that a rejected event makes nobody save registers. */
__attribute__((noinline)) static void write_plain(ctftrace_site *site, unsigned char *payload,
                                                  size_t size, const void *caller,
                                                  struct ctftrace_run *run) {
  if (!(run ? commit_plainly(site, payload, size, run) : commit_plainly(site, payload, size, NULL)))
    event_write(site, payload, size, 0, caller, run);
}

/* The same for an event whose only extra is its stack, which goes just before the payload. */
__attribute__((noinline)) static void write_with_stack(ctftrace_site *site, unsigned char *payload,
                                                       size_t size, const void *caller) {
  const struct event_class *class = class_of(site);
  uint32_t id = LOAD_ACQUIRE(class->ids[0]);
  /* The limit is 0 wherever the inline code could not write, as in a thread that is muted. */
  if (CTFTRACE_WRITES_INLINE_ && id < LOAD(*own()->open.id_limit) && !own()->thread->interrupted &&
      LOAD(process.phase) == PHASE_RECORDING && LOAD_ACQUIRE(class->epoch) == LOAD(process.epoch) &&
      LOAD(ctftrace_slot_(site)->state) == CTFTRACE_STATE_CALL) {
    uint32_t stack = stack_of_caller(caller);
    struct ctftrace_record record =
        ctftrace_new_record_(site, CTFTRACE_NO_RUN_, (struct ctftrace_run){0});
    unsigned char *at = ctftrace_enter_thread_(&record, &own()->open, id, sizeof stack + size,
                                               process.counts_cycles ? NULL : monotonic_ns);
    if (at) {
      memcpy(mempcpy(at, &stack, sizeof stack), payload, size);
      ctftrace_publish_(&record, at, sizeof stack + size);
      return;
    }
  }
  event_write(site, payload, size, 0, caller, NULL);
}

void commit_payload(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                    const void *caller, struct ctftrace_run *run) {
  if (!missing && LOAD(ctftrace_slot_(site)->plain))
    write_plain(site, payload, size, CALLER_OR_OURS(caller), run);
  else if (is_rejected(site, payload, size, NULL, run))
    return;
  else if (!missing && !run && class_of(site) && LOAD(class_of(site)->plan) == PLAN_STACK)
    write_with_stack(site, payload, size, CALLER_OR_OURS(caller));
  else
    event_write(site, payload, size, missing, CALLER_OR_OURS(caller), run);
}

unsigned char *commit_reserve(ctftrace_site *site, size_t size, uint32_t missing,
                              const void *caller, struct ctftrace_run *run) {
  return event_reserve(site, size, missing, CALLER_OR_OURS(caller), run,
                       (uintptr_t)__builtin_frame_address(0));
}

/* Each text has its true length by now. */
static void splice(unsigned char *to, const unsigned char *payload, size_t size,
                   const struct ctftrace_text *text) {
  size_t done = 0;
  do {
    to = mempcpy(to, payload + done, text->offset - done);
    ctftrace_copy_string_(to, text->text, text->length);
    to += text->length + 1;
    done = text->offset + 1;
  } while (!text++->is_last);
  memcpy(to, payload + done, size - done);
}

__attribute__((noinline)) static void write_texts(ctftrace_site *site, unsigned char *payload,
                                                  size_t size, struct ctftrace_text *texts,
                                                  const void *caller, struct ctftrace_run *run) {
  size_t total = size;
  uint32_t missing = 0;
  struct ctftrace_text *text = texts;
  do {
    missing |= (uint32_t)!text->text << text->field;
    text->length = ctftrace_string_length_(text->text, text->length, text->limit);
    total += smaller(text->length, CTFTRACE_MOST_BYTES_);
  } while (!text++->is_last);

  struct ctftrace_record record;
  uint64_t scratch[CTFTRACE_SCRATCH / 8];
  unsigned char *at = missing ? NULL : try_plainly(&record, site, total, run);
  if (at) {
    splice(at, payload, size, texts);
    publish_plainly(&record, at, total, run);
  } else if (total <= sizeof scratch) {
    splice((unsigned char *)scratch, payload, size, texts);
    event_write(site, (unsigned char *)scratch, total, missing, caller, run);
  } else if ((at = event_reserve(site, total, missing, caller, run, ctftrace_stack_()))) {
    splice(at, payload, size, texts);
    event_publish(site, at, total, missing, caller, run);
  }
}

void commit_texts(ctftrace_site *site, unsigned char *payload, size_t size,
                  struct ctftrace_text *texts, const void *caller, struct ctftrace_run *run) {
  if (LOAD(ctftrace_slot_(site)->plain) || !is_rejected(site, payload, size, texts, run))
    write_texts(site, payload, size, texts, CALLER_OR_OURS(caller), run);
}
