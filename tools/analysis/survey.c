/* Takes a trace's packets and state streams ahead of the pass, and lists each image's gaps
 * and descriptors; see gap.h. */
#include <stdlib.h>

#include "common/format/classes.h"
#include "common/format/environment.h"
#include "common/format/ids.h"
#include "common/format/libc.h"
#include "common/format/libc_events.h"
#include "common/rules/rules.h"
#include "tools/analysis/analysis.h"
#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"
#include "tools/util/message.h"

/* What has been seen of one ring; in version 1, of one stream. */
struct ring_seen {
  struct image_seen *image;
  int64_t end_ns, packet_number;
  bool begun;
  struct gap loss; /* While `lacks` is set, it goes on until the ring's next packet. */
};

struct image_seen {
  struct coverage *coverage;
  int64_t first_ns, last_ns;
  int64_t whole_until_ns; /* The earliest of its rings' ends. */
  int64_t last_begun_ns;  /* The latest of their beginnings. */
  int64_t copied_ns;      /* When its last snapshot began to copy them; or 0. */
  struct gap left_out;    /* By the rules in force. */
};

struct survey {
  struct analysis *analysis;
  struct dict images, rings, rules;
  struct coverage common; /* Gaps of no known image. */
  bool ends_are_lost;     /* Whole buffers were given up. */
};

static void coverage_add(struct coverage *coverage, struct gap gap) {
  if (!gap.lacks)
    return;
  GROWN(coverage->gaps, coverage->gap_capacity, coverage->gap_count) = gap;
  coverage->gap_count++;
  coverage->lacks_waits |= !!(gap.lacks & LACKS_WAITS);
}

static struct image_seen *image_seen(struct survey *survey, const struct ctfread_trace *trace) {
  struct coverage *coverage = coverage_of(survey->analysis, trace);
  bool fresh;
  struct image_seen *image =
      dict_get(&survey->images, &coverage, sizeof(void *), sizeof *image, &fresh);
  if (fresh)
    *image = (struct image_seen){coverage, INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN, 0, {0}};
  return image;
}

static struct ring_seen *ring_seen(struct survey *survey, const struct ctfread_item *item) {
  struct stream_key key = stream_key(item);
  struct ring_seen *ring = dict_get(&survey->rings, &key, sizeof key, sizeof *ring, NULL);
  if (!ring->image)
    ring->image = image_seen(survey, item->trace);
  return ring;
}

/* Rules */

static unsigned needed_for(enum libc_action action) {
  switch (action) {
  case LIBC_ACTION_ALLOCATE:
    return LACKS_ALLOCATIONS;
  case LIBC_ACTION_REALLOCATE:
    return LACKS_HEAP;
  case LIBC_ACTION_FREE:
    return LACKS_FREES;
  case LIBC_ACTION_SAMPLE:
  case LIBC_ACTION_FREE_SAMPLE:
    return LACKS_SAMPLES;
  case LIBC_ACTION_MAP:
  case LIBC_ACTION_REMAP:
  case LIBC_ACTION_UNMAP:
    return LACKS_MAPPINGS;
  case LIBC_ACTION_EXEC:
    return LACKS_FREES | LACKS_SAMPLES | LACKS_MAPPINGS | LACKS_DESCRIPTORS;
  case LIBC_ACTION_LOCK_WAIT:
  case LIBC_ACTION_IDLE_WAIT:
  case LIBC_ACTION_WAIT_CHILD:
    return LACKS_WAITS;
  case LIBC_ACTION_READ:
  case LIBC_ACTION_WRITE:
    return LACKS_WAITS | LACKS_TRANSFERS;
  case LIBC_ACTION_WRITE_BUFFER:
  case LIBC_ACTION_TRANSFER:
  case LIBC_ACTION_READ_OR_WRITE:
  case LIBC_ACTION_START_READ:
  case LIBC_ACTION_START_WRITE:
    return LACKS_TRANSFERS;
  default:
    return changes_descriptors(action) ? LACKS_DESCRIPTORS | LACKS_WAITS : 0;
  }
}

static bool takes_everything(const struct rules *rules) {
  if (rules_level_rejects(rules, LEVEL_DEBUG))
    return false;
  for (unsigned i = rules->count; i-- > 0;) {
    const struct rule *rule = &rules->rule[i];
    if (rule->exclude || rule->node_count)
      return false;
    if (!strcmp(rules->strings + rule->pattern, "*"))
      return true;
  }
  return false;
}

static unsigned left_out_by(const char *text) {
#define CALL(provider, name, action, ...) {"libc_" #provider ":" #name, LIBC_ACTION_##action},
#define VARIANT(...)
  static const struct {
    const char *name;
    enum libc_action action;
  } calls[] = {LIBC_EVENTS(CALL, VARIANT)};
  struct rules rules;
  struct rules_error error;
  if (!*text || !rules_parse(&rules, text, &error))
    return LACKS_CALLS | LACKS_SCOPES | LACKS_WAITS;
  unsigned lacks = takes_everything(&rules) ? 0 : LACKS_EVENTS;
  for (size_t i = 0; lacks && i < sizeof calls / sizeof *calls; i++) {
    struct rule_choice choice = rules_choose(&rules, calls[i].name, 0);
    if (!choice.otherwise || choice.conditional)
      lacks |= needed_for(calls[i].action);
  }
  return lacks;
}

static void take_rules(struct survey *survey, const struct ctfread_item *item) {
  struct image_seen *image = image_seen(survey, item->trace);
  const char *text = lasting_text(survey->analysis, ctfread_field(item, "rules"));
  bool fresh;
  unsigned *lacks = dict_get(&survey->rules, &text, sizeof text, sizeof *lacks, &fresh);
  if (fresh)
    *lacks = left_out_by(text);
  image->left_out.end_ns = item->time_ns;
  coverage_add(image->coverage, image->left_out);
  coverage_add(image->coverage, (struct gap){item->time_ns, item->time_ns, LACKS_SCOPES});
  image->left_out = (struct gap){item->time_ns, INT64_MAX, *lacks};
  if (*lacks && !survey->analysis->covered.rules)
    survey->analysis->covered.rules = text;
}

/* Descriptors */

static void take_descriptor(struct survey *survey, const struct ctfread_item *item) {
  struct coverage *coverage = coverage_of(survey->analysis, item->trace);
  const struct ctfread_value *name = ctfread_field(item, "name");
  if (!is_string(name))
    return;
  GROWN(coverage->lifetimes, coverage->lifetime_capacity, coverage->lifetime_count) =
      (struct lifetime){
          field_number(item, "since"),
          field_number(item, "until"),
          file_of_kind(survey->analysis, field_number(item, "kind"), name->text, name->count),
          (int32_t)field_number(item, "fd"),
          field_number(item, "closed_by"),
          field_number(item, "kind") == DESCRIPTOR_INHERITED};
  coverage->lifetime_count++;
}

static void take_state(struct survey *survey, const struct ctfread_item *item) {
  if (!strcmp(item->name, DESCRIPTOR_EVENT))
    take_descriptor(survey, item);
  else if (!strcmp(item->name, RULES_EVENT))
    take_rules(survey, item);
  else if (!strcmp(item->name, HEAP_SAMPLING_EVENT))
    coverage_of(survey->analysis, item->trace)->heap_distance = field_number(item, "distance");
  else if (!strcmp(item->name, HOLDINGS_EVENT) || !strcmp(item->name, HOLDING_EVENT))
    listing_survey(coverage_of(survey->analysis, item->trace), item);
  else if (!strcmp(item->name, COPY_EVENT))
    image_seen(survey, item->trace)->copied_ns = ctfread_time_at(item, field_number(item, "since"));
  else
    usage_survey(survey->analysis, item);
}

/* Packets and losses */

static bool is_state_ring(const struct ctfread_item *item) {
  return ctfread_packet_ring(item) >= RING_OF_DESCRIPTORS;
}

static void take_packet(struct survey *survey, const struct ctfread_item *item) {
  if (is_state_ring(item) || ctfread_trace_flags(item->trace) & CTFREAD_SEVERAL)
    return;
  struct ring_seen *ring = ring_seen(survey, item);
  struct image_seen *image = ring->image;
  if (ring->loss.lacks && item->time_ns > ring->loss.end_ns) {
    ring->loss.end_ns = item->time_ns;
    coverage_add(image->coverage, ring->loss);
    ring->loss.lacks = 0;
  }
  if (follows_gap(item, ring->begun, &ring->packet_number)) {
    coverage_add(image->coverage,
                 (struct gap){ring->begun ? ring->end_ns : INT64_MIN, item->time_ns, LACKS_CALLS});
    survey->analysis->covered.jumps += ring->begun;
  }
  if (!ring->begun && item->time_ns > image->last_begun_ns)
    image->last_begun_ns = item->time_ns;
  if (!ring->begun || item->end_ns > ring->end_ns)
    ring->end_ns = item->end_ns;
  ring->begun = true;
  image->first_ns = earlier_of(image->first_ns, item->time_ns);
  image->last_ns = later_of(image->last_ns, item->end_ns);
}

static void take_discarded(struct survey *survey, const struct ctfread_item *item) {
  /* A packet of no process counts the events of buffers that were given up. */
  if (ctfread_trace_flags(item->trace) & CTFREAD_SEVERAL) {
    survey->ends_are_lost = true;
    coverage_add(&survey->common, (struct gap){INT64_MIN, INT64_MIN, LACKS_CALLS});
    return;
  }
  /* The state stream counts events that had no ring, and nothing says when they were. */
  struct ring_seen *ring = ring_seen(survey, item);
  if (!ring->loss.lacks)
    ring->loss =
        (struct gap){.begin_ns = !ring->begun ? INT64_MIN : earlier_of(ring->end_ns, item->time_ns),
                     .lacks = LACKS_CALLS};
  ring->loss.end_ns = item->end_ns;
}

static void take_absent(struct survey *survey, const struct ctfread_item *item) {
  bool is_pooled = ctfread_packet_ring(item) >= 0;
  bool is_of_any = item->kind == CTFREAD_GAP ? !item->count : is_pooled;
  if (is_of_any || !is_state_ring(item))
    coverage_add(is_of_any ? &survey->common : image_seen(survey, item->trace)->coverage,
                 (struct gap){item->time_ns, item->end_ns, LACKS_CALLS});
}

/* Conclusions */

static void add_last_gaps(struct survey *survey, struct image_seen *image) {
  struct coverage *coverage = image->coverage;
  const struct ctfread_trace *trace = coverage->trace;
  bool has_end = ctfread_trace_env(trace, ENV_END_CAUSE);
  coverage_add(coverage, image->left_out);
  if (ctfread_trace_flags(trace) & CTFREAD_NO_END || (survey->ends_are_lost && !has_end))
    coverage_add(coverage, (struct gap){image->whole_until_ns, INT64_MAX, LACKS_CALLS});
  /* Rings are copied one after another, so each ends at another time. */
  if (image->copied_ns && image->copied_ns < image->last_ns && !has_end)
    coverage_add(coverage,
                 (struct gap){image->copied_ns, INT64_MAX, LACKS_DESCRIPTORS | LACKS_SINCE_COPY});
  for (size_t i = 0; i < survey->common.gap_count; i++) {
    struct gap gap = survey->common.gaps[i];
    if (gap.end_ns >= image->first_ns && gap.begin_ns <= image->last_ns)
      coverage_add(coverage, gap);
  }
  /* A merged trace has only the sums of its input's gaps. */
  const struct gaps *merged = &survey->analysis->gaps;
  if (merged->absent_events || merged->late_rings)
    coverage_add(coverage,
                 (struct gap){INT64_MIN, merged->absent_events ? INT64_MAX : image->last_begun_ns,
                              LACKS_CALLS});
}

static int by_beginning(const void *left, const void *right) {
  return ORDER(((const struct gap *)left)->begin_ns, ((const struct gap *)right)->begin_ns);
}

static int by_descriptor(const void *left, const void *right) {
  const struct lifetime *a = left, *b = right;
  return ORDER(a->fd, b->fd) ?: ORDER(a->since, b->since);
}

/* Each snapshot may have a lifetime again. In a merged trace the copies' times differ a little. */
static bool is_same(const struct lifetime *a, const struct lifetime *b) {
  return a->fd == b->fd && a->file == b->file && b->since <= a->until &&
         (!a->closed_by || !b->closed_by || a->closed_by == b->closed_by);
}

static void put_in_order(struct analysis *analysis, struct coverage *coverage) {
  if (coverage->gap_count)
    qsort(coverage->gaps, coverage->gap_count, sizeof *coverage->gaps, by_beginning);
  for (size_t i = 0; coverage->heap_distance && i < coverage->gap_count; i++) {
    unsigned *lacks = &coverage->gaps[i].lacks;
    *lacks = *lacks & LACKS_SAMPLES ? *lacks | LACKS_HEAP : *lacks & ~LACKS_HEAP;
  }
  listing_conclude(analysis, coverage);
  struct lifetime *all = coverage->lifetimes;
  size_t kept = 0;
  if (all)
    qsort(all, coverage->lifetime_count, sizeof *all, by_descriptor);
  for (size_t i = 0; all && i < coverage->lifetime_count; i++) {
    struct lifetime *last = kept ? &all[kept - 1] : NULL;
    if (!last || !is_same(last, &all[i])) {
      all[kept++] = all[i];
      continue;
    }
    last->until = all[i].until > last->until ? all[i].until : last->until;
    last->closed_by = all[i].closed_by ?: last->closed_by;
  }
  coverage->lifetime_count = kept;

  const struct ctfread_value *pid = ctfread_trace_env(coverage->trace, ENV_PID);
  for (size_t i = 0; is_integer(pid) && pid->i >= 0 && i < coverage->gap_count; i++)
    if (coverage->gaps[i].lacks & LACKS_DESCRIPTORS) {
      struct map_entry *entry = map_put(&analysis->first_gaps, pid->u + 1);
      const struct gap *first = entry->pointer;
      if (!first || coverage->gaps[i].begin_ns < first->begin_ns)
        entry->pointer = &coverage->gaps[i];
      break;
    }
}

static void conclude(struct survey *survey) {
  DICT_EACH(struct ring_seen, ring, survey->rings) {
    ring->loss.end_ns = INT64_MAX;
    coverage_add(ring->image->coverage, ring->loss);
    if (ring->begun && ring->end_ns < ring->image->whole_until_ns)
      ring->image->whole_until_ns = ring->end_ns;
  }
  DICT_EACH(struct image_seen, image, survey->images)
    add_last_gaps(survey, image);
  DICT_EACH(struct coverage, coverage, survey->analysis->coverages)
    put_in_order(survey->analysis, coverage);
  for (size_t i = 0; i < survey->common.gap_count; i++)
    survey->analysis->covered.lacks_processes |=
        survey->common.gaps[i].begin_ns <= survey->analysis->options.end_ns;
}

bool survey_as_it_comes(struct analysis *analysis, const struct ctfread_item *item) {
  if (item->kind == CTFREAD_EVENT || item->kind == CTFREAD_STATE) {
    if (strcmp(item->name, RULES_EVENT) != 0 ||
        !(left_out_by(lasting_text(analysis, ctfread_field(item, "rules"))) & LACKS_DESCRIPTORS))
      return true;
  } else if (item->kind == CTFREAD_PACKET || item->kind == CTFREAD_WARNING || !item->trace ||
             (item->kind == CTFREAD_GAP && item->count && is_state_ring(item))) {
    return true;
  } else if (item->kind == CTFREAD_LOST_PACKETS || !item->count ||
             ctfread_trace_flags(item->trace) & CTFREAD_SEVERAL) {
    return false;
  }
  struct coverage *coverage = coverage_of(analysis, item->trace);
  struct image *image = known_image(analysis, item->trace);
  if (!coverage->gap_count)
    coverage_add(coverage, (struct gap){INT64_MIN, INT64_MAX, LACKS_DESCRIPTORS});
  if (image)
    image->coverage_due_ns = INT64_MIN;
  return true;
}

void survey_start(struct analysis *analysis) {
  analysis->survey = must_have(calloc(1, sizeof *analysis->survey));
  analysis->survey->analysis = analysis;
}

void analysis_survey(struct analysis *analysis, const struct ctfread_item *item) {
  if (item->kind == CTFREAD_EVENT)
    take_state(analysis->survey, item);
  else if (item->kind == CTFREAD_PACKET)
    take_packet(analysis->survey, item);
  else if (item->kind == CTFREAD_DISCARDED)
    take_discarded(analysis->survey, item);
  else if (item->kind == CTFREAD_GAP || item->kind == CTFREAD_LOST_PACKETS)
    take_absent(analysis->survey, item);
}

void analysis_end_survey(struct analysis *analysis) {
  struct survey *survey = analysis->survey;
  conclude(survey);
  dict_free(&survey->images);
  dict_free(&survey->rings);
  dict_free(&survey->rules);
  free(survey->common.gaps);
  free(survey);
  analysis->survey = NULL;
}
