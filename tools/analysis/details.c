/* The fields of a run, and the parts of its time; see details.h. */
#include "tools/analysis/details.h"

#include <stdlib.h>

#include "tools/util/message.h"

/* Past PARTS_ANY, only a part that is a large share of its run so far gets a row of its own. */
enum { PARTS_ANY = 48, PARTS_MAX = 192, LARGE_SHARE = 16 };

void details_start(struct analysis *analysis, const struct details_options *options) {
  analysis->details = must_have(calloc(1, sizeof *analysis->details));
  analysis->details->options = *options;
  field_writer_open(&analysis->details->writer, options->as_text, options->as_json);
}

void details_free(struct details *details) {
  for (struct run_detail *detail; (detail = details->spare); free(detail)) {
    details->spare = detail->next_spare;
    free(detail->fields.values);
    free(detail->parts);
  }
  free(details->second.values);
  field_writer_close(&details->writer);
  free(details);
}

struct run_detail *detail_of(struct details *details, struct run_detail **detail) {
  if (!*detail && (*detail = details->spare))
    details->spare = (*detail)->next_spare;
  else if (!*detail)
    *detail = must_have(calloc(1, sizeof **detail));
  return *detail;
}

void detail_release(struct details *details, struct run_detail *detail) {
  detail->fields.count = detail->part_count = 0;
  detail->next_spare = details->spare;
  details->spare = detail;
}

static const char *lasting_draft(struct analysis *analysis) {
  const struct output *draft = &analysis->details->writer.draft;
  return dict_text(&analysis->texts, draft->buffer, draft->at - draft->buffer);
}

struct cell fields_label(struct analysis *analysis, struct run_fields fields) {
  fields_draft_label(&analysis->details->writer, fields);
  const char *label = lasting_draft(analysis);
  return text_cell(*label ? label : NULL);
}

struct cell fields_json(struct analysis *analysis, struct run_fields fields) {
  fields_draft_json(&analysis->details->writer, fields);
  return (struct cell){true, .is_json = true, .text = lasting_draft(analysis)};
}

static struct part *part_like(const struct run_detail *detail, const struct part *wanted) {
  for (size_t i = 0; i < detail->part_count; i++) {
    struct part *part = &detail->parts[i];
    if (part->name == wanted->name && part->object == wanted->object && part->kind == wanted->kind)
      return part;
  }
  return NULL;
}

void detail_add_part(struct run_detail *detail, int64_t start_ns, const struct part *added) {
  struct part *part = part_like(detail, added);
  if (part) {
    uint64_t count = part->count + added->count, time_ns = part->time_ns + added->time_ns;
    if (added->max_ns > part->max_ns)
      *part = *added;
    part->count = count;
    part->time_ns = time_ns;
  } else if (!added->name || detail->part_count < PARTS_ANY ||
             (detail->part_count < PARTS_MAX &&
              added->time_ns > ((uint64_t)added->end_ns - (uint64_t)start_ns) / LARGE_SHARE)) {
    GROWN(detail->parts, detail->part_capacity, detail->part_count) = *added;
    detail->part_count++;
  } else {
    detail_add_part(detail, start_ns,
                    &(struct part){added->kind, .count = added->count, .time_ns = added->time_ns,
                                   .max_ns = added->max_ns});
  }
}
