/* Each thread's stack of open runs; see spans.h. */
#include "libctftrace/event/spans.h"

#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/state/threads.h"

static struct open_spans *own_spans(void) {
  if (thread_is_muted())
    return NULL;
  process_check();
  struct thread *thread = thread_get();
  return thread ? &thread->spans : NULL;
}

/* NULL where there was no memory for it. */
static struct open_span *span_at(struct open_spans *spans, uint32_t place) {
  return place < NEAR_SPANS ? &spans->near[place]
         : spans->far       ? &spans->far[place % FAR_SPANS]
                            : NULL;
}

void span_remember(ctftrace_site *end, struct ctftrace_run run) {
  struct open_spans *spans = own_spans();
  const struct event_class *class = class_of(end);
  if (!spans || !class)
    return;
  if (spans->count >= NEAR_SPANS && !spans->far)
    spans->far = pages_alloc(FAR_SPANS * sizeof *spans->far);
  /* The place is taken first, so that a signal handler's runs go above it. */
  uint32_t place = spans->count++;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  struct open_span *span = span_at(spans, place);
  if (span)
    *span = (struct open_span){class, place, LOAD(class->times_off), run};
}

/* The runs above it move down. */
static void forget(struct open_spans *spans, uint32_t place) {
  for (; place + 1 < spans->count; place++) {
    *span_at(spans, place) = *span_at(spans, place + 1);
    span_at(spans, place)->place = place;
  }
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  spans->count--;
}

/* Ends with other levels are other classes. */
static bool have_one_name(const struct event_class *a, const struct event_class *b) {
  return a == b || !strncmp(a->description, b->description, strcspn(a->description, " ") + 1);
}

struct ctftrace_run span_recall(ctftrace_site *end) {
  struct open_spans *spans = own_spans();
  const struct event_class *class = class_of(end);
  struct ctftrace_run run = {0};
  for (uint32_t place = spans && class ? spans->count : 0; place--;) {
    const struct open_span *span = span_at(spans, place);
    bool is_lost = !span || span->place != place; /* The circle has gone over it. */
    if (is_lost || have_one_name(span->end, class)) {
      /* While the scope was off, other runs of it may have begun or ended. */
      if (!is_lost && span->times_off == LOAD(span->end->times_off))
        run = span->run;
      forget(spans, place);
      break;
    }
  }
  return run;
}
