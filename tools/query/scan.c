/* Events come straight from the reader, unless a column or a flag needs the analysis. */
#include "tools/query/scan.h"

#include <stdlib.h>

#include "common/format/classes.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/sections.h"
#include "tools/query/derived.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"

/* What a scan makes of a class of events. */
struct binding {
  bool known;
  const struct relation *relation; /* NULL if its events are no rows. */
  int *members;                    /* For each column: its field's place in its scope, or -1. */
};

struct scan {
  struct dataset *dataset;
  struct request request;
  bool is_analysed, has_ended;
  struct pass pass; /* Only its source, unless is_analysed. */
  struct derived derived;
  struct binding *bindings;
  size_t binding_count;
  struct output scratch;

  const struct relation *relation;
  struct row *row; /* If NULL, the row is the event. */
  const struct ctfread_item *event;
  const int *members;
  int64_t time_ns;
  uint64_t ordinal; /* Among the rows; or of an event, among those of its time. */
};

/* The traces */

static unsigned run_flag(const struct dataset *dataset) {
  return dataset->typed.all ? 0 : CTFREAD_NEWEST_RUN;
}

void dataset_open(struct dataset *dataset, const char *path, const struct pass_flags *typed) {
  *dataset = (struct dataset){.path = path, .typed = *typed};
  dataset->typed.source.symbols = &dataset->typed.symbols;
  source_open(&dataset->source, path, &dataset->typed.source,
              ANALYSIS_READER_FLAGS | run_flag(dataset));
  dataset->typed.source.is_reopened = true;
  catalog_build(&dataset->catalog, dataset->source.reader);
}

static void keep_notes(struct dataset *dataset, struct analysis *analysis, unsigned wanted) {
  struct report report = {.analysis = analysis};
  if (wanted)
    report_build(&report, analysis, wanted, NULL);
  report_gather_notes(&report);
  for (const struct note *note = report.notes; note < report.notes + report.note_count; note++) {
    dataset->is_inexact |= note->kind == NOTE_INEXACT;
    if (note->kind != NOTE_UNSEEN)
      dict_string(&dataset->notes, note->text);
  }
  report_free(&report);
  dataset->has_notes = true;
}

/* The heads of the packets tell that. */
static bool lacks_events(struct ctfread *reader) {
  struct gaps gaps = {0};
  bool has_lost = traces_with(reader, CTFREAD_NO_END);
  gaps_start(&gaps, reader);
  ctfread_survey(reader);
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    has_lost |= item->kind == CTFREAD_DISCARDED || item->kind == CTFREAD_LOST_PACKETS;
    if (item->kind == CTFREAD_PACKET || item->kind == CTFREAD_GAP)
      gaps_take(&gaps, item);
  }
  gaps_free(&gaps);
  return has_lost || wrapped_streams(&gaps) || gaps.absent_events;
}

int dataset_close(struct dataset *dataset) {
  struct ctfread *reader = dataset->source.reader;
  DICT_EACH(const char, note, dataset->notes)
    warning("%s", (const char *)dict_key(note));
  if (dataset->was_read && !dataset->has_notes && lacks_events(reader))
    warning("the trace lacks events, which no row counts; `ctftrace report` says which");
  if (!dataset->has_notes && ctfread_earlier_runs(reader))
    warning("only the newest run was read; --all adds the earlier ones");
  dict_free(&dataset->notes);
  catalog_free(&dataset->catalog);
  return source_close(&dataset->source) || dataset->is_damaged ? EXIT_FAILED : EXIT_GOOD;
}

/* A scan */

int column_of_times(const struct relation *relation) {
  bool is_ordered =
      relation->kind >= ALL_EVENTS || relation->kind == ALLOCATIONS || relation->kind == SAMPLES;
  return is_ordered ? 0 : -1;
}

int column_of_names(const struct relation *relation) {
  bool has_names =
      relation->kind == ALL_EVENTS || relation->kind == SPANS || relation->kind == CALLS;
  return has_names ? attribute_named(relation, "name") : -1;
}

static bool needs(const struct request *request, enum supply supply, const char *name) {
  const struct relation *relation = request->relation;
  for (size_t i = 0; relation && i < relation->width; i++)
    if (needs_column(request->columns, i) && relation->attributes[i].supply == supply &&
        (!name || !strcmp(relation->attributes[i].name, name)))
      return true;
  return !relation;
}

static bool needs_stacks(const struct request *request) {
  return needs(request, FROM_STACK, NULL) || needs(request, FROM_ROW, "stack_id") ||
         needs(request, FROM_ROW, "function") || request->relation->kind == STACKS ||
         request->relation->kind == PROCESSES;
}

struct scan *scan_open(struct dataset *dataset, const struct request *request) {
  struct scan *scan = must_have(calloc(1, sizeof *scan));
  const struct relation *relation = request->relation;
  const struct pass_flags *typed = &dataset->typed;
  struct source *source = &scan->pass.source;
  scan->dataset = dataset;
  scan->request = *request;
  scan->request.name = request->name ? must_have(strdup(request->name)) : NULL;
  scan->is_analysed = !relation || relation->kind < ALL_EVENTS || needs_stacks(request) ||
                      needs(request, FROM_PATH, NULL) || typed->processes || typed->source.events;
  dataset->was_read = true;
  out_open_memory(&scan->scratch);
  if (scan->is_analysed) {
    pass_open(&scan->pass, dataset->path, typed);
    derived_start(&scan->derived, &scan->pass.analysis, relation ? 1u << relation->kind : ~0u,
                  needs_stacks(request));
    return scan;
  }
  source_open(source, dataset->path, &typed->source, run_flag(dataset));
  ctfread_seek(source->reader, later_of(source->begin_ns, request->begin_ns),
               earlier_of(source->end_ns, request->end_ns));
  return scan;
}

void scan_close(struct scan *scan) {
  if (!scan)
    return;
  if (scan->is_analysed && !scan->has_ended) { /* Only a finished analysis can be freed. */
    scan->derived.kinds = 0;
    analysis_finish(&scan->pass.analysis);
  }
  int status = scan->is_analysed ? pass_close(&scan->pass) : source_close(&scan->pass.source);
  scan->dataset->is_damaged |= status != EXIT_GOOD;
  if (scan->is_analysed)
    derived_free(&scan->derived);
  for (size_t i = 0; i < scan->binding_count; i++)
    free(scan->bindings[i].members);
  free(scan->bindings);
  free(scan->row);
  free((char *)scan->request.name);
  out_close(&scan->scratch);
  free(scan);
}

static __attribute__((noinline)) void
bind_class(const struct scan *scan, const struct ctfread_item *event, struct binding *binding) {
  const struct request *request = &scan->request;
  const struct relation *relation = relation_of_event(&scan->dataset->catalog, event->name);
  binding->known = true;
  if (request->relation && request->relation->kind == ALL_EVENTS) {
    bool is_row =
        !is_state_event(event->name) && (!request->name || !strcmp(request->name, event->name));
    relation = is_row ? request->relation : NULL;
  }
  if (!relation || (request->relation && request->relation != relation))
    return;
  binding->relation = relation;
  binding->members = must_have(calloc(relation->width, sizeof *binding->members));
  for (size_t i = 0; i < relation->width; i++) {
    const struct attribute *each = &relation->attributes[i];
    binding->members[i] =
        each->field ? ctfread_class_member(event->event_class, each->scope, each->field) : -1;
  }
}

/* The table that an event is a row of, or NULL. */
static inline const struct relation *take_event(struct scan *scan,
                                                const struct ctfread_item *event) {
  struct binding *binding = &GROWN(scan->bindings, scan->binding_count, event->class_index);
  if (!binding->known)
    bind_class(scan, event, binding);
  scan->ordinal = event->time_ns == scan->time_ns ? scan->ordinal + 1 : 0;
  scan->time_ns = event->time_ns;
  scan->event = event;
  scan->members = binding->members;
  return binding->relation;
}

static bool is_chosen(const struct analysis *analysis, const struct ctfread_item *event) {
  const struct image *image = known_image(analysis, event->trace);
  return (!event->has_time || within_window(analysis, event->time_ns) == event->time_ns) &&
         (image ? image->selected : !analysis->options.processes);
}

static const struct relation *take_row(struct scan *scan) {
  const char *name = scan->request.name;
  for (struct row *row; (row = derived_take(&scan->derived)); free(row)) {
    scan->ordinal++;
    if (!name || !strcmp(row->values[0].text, name)) {
      scan->row = row;
      return scan->dataset->catalog.relations.records[row->kind];
    }
  }
  return NULL;
}

static void finish(struct scan *scan) {
  static const unsigned sections_of[ONE_EVENT + 1] = {[SPANS] = 1 << SECTION_SCOPES,
                                                      [CALLS] = 1 << SECTION_FILES,
                                                      [ALLOCATIONS] = 1 << SECTION_MEMORY,
                                                      [SAMPLES] = 1 << SECTION_CPU,
                                                      [PROCESSES] = 1 << SECTION_PROCESSES};
  const struct relation *relation = scan->request.relation;
  pass_run(&scan->pass);
  keep_notes(scan->dataset, &scan->pass.analysis, relation ? sections_of[relation->kind] : ~0u);
  scan->has_ended = true;
}

static __attribute__((noinline)) const struct relation *next_analysed(struct scan *scan) {
  const struct relation *wanted = scan->request.relation, *found;
  struct analysis *analysis = &scan->pass.analysis;
  free(scan->row);
  scan->row = NULL;
  while (!(found = take_row(scan)) && !scan->has_ended) {
    scan->derived.subject = NULL;
    const struct ctfread_item *item = pass_next(&scan->pass);
    if (!item)
      finish(scan);
    if (!item || item->kind != CTFREAD_EVENT)
      continue;
    if (item->has_time && item->time_ns > scan->request.end_ns)
      return NULL;
    if (!is_chosen(analysis, item))
      continue;
    if (wanted && wanted->kind == STACKS)
      stack_id(&scan->derived, item->trace, symbols_stack(analysis->symbols, item));
    if ((!wanted || wanted->kind >= ALL_EVENTS) && (found = take_event(scan, item)))
      break;
  }
  return found;
}

const struct relation *scan_next(struct scan *scan) {
  if (scan->is_analysed)
    return scan->relation = next_analysed(scan);
  for (const struct ctfread_item *item; (item = source_next(&scan->pass.source));)
    if (item->kind == CTFREAD_EVENT && (scan->relation = take_event(scan, item)))
      return scan->relation;
  return NULL;
}

int64_t scan_row_id(const struct scan *scan) {
  /* Small multiples of this number lie months of nanoseconds apart. */
  return (int64_t)(scan->row ? scan->ordinal : scan->time_ns + scan->ordinal * 0x9e3779b97f4a7c15);
}

static struct datum labels_of(const struct ctfread_value *value, struct output *scratch) {
  size_t count = 0;
  bool is_present = value && value->kind != CTFREAD_NULL;
  for (const char *label; is_present && (label = ctfread_label(value, count)); count++) {
    out_text(scratch, count ? "|" : "");
    out_text(scratch, label);
  }
  return count ? written_datum(DATUM_TEXT, scratch) : NO_DATUM;
}

static struct datum message_of(const struct ctfread_item *event, struct output *scratch) {
  if (!is_log_line(event->event_class))
    return NO_DATUM;
  struct ctfread_value message = log_message(scratch, event);
  return datum_of(&message, scratch);
}

static const struct ctfread_value *field_at(const struct scan *scan, size_t column) {
  enum ctfread_scope scope = scan->relation->attributes[column].scope;
  return scan->members[column] < 0 ? NULL
                                   : &scan->event->scope[scope]->members[scan->members[column]];
}

struct datum scan_value(struct scan *scan, size_t column) {
  const struct ctfread_item *event = scan->event;
  const struct ctfread_trace *trace = scan->row ? scan->row->trace : event->trace;
  struct output *scratch = &scan->scratch;
  out_clear(scratch);
  switch (scan->relation->attributes[column].supply) {
  case FROM_ROW:
    return scan->row ? scan->row->values[column] : NO_DATUM;
  case FROM_FIELD:
    return datum_of(field_at(scan, column), scratch);
  case FROM_LABELS:
    return labels_of(field_at(scan, column), scratch);
  case FROM_TIME:
    return event->has_time ? signed_datum(event->time_ns) : NO_DATUM;
  case FROM_NAME:
    return text_datum(event->name);
  case FROM_PID:
    return id_datum(ctfread_pid(event));
  case FROM_TID:
    return id_datum(ctfread_tid(event));
  case FROM_PAYLOAD:
    return datum_of(event->scope[CTFREAD_PAYLOAD], scratch);
  case FROM_LEVEL:
    return text_datum(level_name(ctfread_class_level(event->event_class)));
  case FROM_MESSAGE:
    return message_of(event, scratch);
  case FROM_PATH:
    return text_datum(scan->derived.subject);
  case FROM_STACK:
    return stack_id(&scan->derived, trace, symbols_stack(scan->pass.analysis.symbols, event));
  case FROM_HOST:
    return text_datum(trace ? host_of(trace) : NULL);
  default:
    return text_datum(trace ? recording_of(trace) : NULL);
  }
}
