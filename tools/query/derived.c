/* Rows for spans, calls, allocations, samples, stacks, threads and processes. */
#include "tools/query/derived.h"

#include <stdlib.h>

#include "tools/analysis/handlers.h"
#include "tools/analysis/sections.h"
#include "tools/output/value.h"
#include "tools/util/message.h"

struct known_stack {
  const char *recording; /* The one that `id` is for. */
  int64_t id;
  const char *site;
};

static bool wants(const struct derived *self, enum relation_kind kind) {
  return self->kinds >> kind & 1;
}

/* Texts last as long as the analysis, but for JSON in the last column, which is copied. */
static void add_row(struct derived *self, enum relation_kind kind,
                    const struct ctfread_trace *trace, const struct datum *values, size_t count) {
  if (!wants(self, kind))
    return;
  const struct datum *last = &values[count - 1];
  size_t extra = last->type == DATUM_JSON ? last->length : 0;
  struct row *row = must_have(malloc(sizeof *row + count * sizeof *values + extra));
  row->kind = kind;
  row->trace = trace;
  char *end = mempcpy(row->values, values, count * sizeof *values);
  if (extra)
    row->values[count - 1].text = memcpy(end, last->text, extra);
  STAILQ_INSERT_TAIL(&self->rows, row, link);
}

#define ADD(kind, trace, ...)                                           \
  do {                                                                  \
    const struct datum values[] = {__VA_ARGS__};                        \
    add_row(self, kind, trace, values, sizeof values / sizeof *values); \
  } while (0)

#define WHO(thread)                                                                      \
  id_datum((thread)->process->pid), id_datum((thread)->tid), text_datum((thread)->name), \
      text_datum((thread)->process->name)

/* Stacks */

static uint64_t hash_text(uint64_t hash, const char *text) {
  for (; text && *text; text++)
    hash = hash_more(hash, (uint8_t)*text);
  return hash_more(hash, 0);
}

static void list_stack(struct derived *self, const struct ctfread_trace *trace,
                       const struct stack *stack, int64_t id) {
  int64_t depth = 0;
  map_put(&self->listed, id);
  STACK_EACH(frame, stack)
    ADD(STACKS, trace, signed_datum(id), signed_datum(depth++),
        text_datum(frame_label(self->analysis, frame)), text_datum(frame->file),
        id_datum(frame->file ? frame->line : -1LL), text_datum(frame->module),
        unsigned_datum(frame->offset), signed_datum(frame->outer != NULL));
}

struct datum stack_id(struct derived *self, const struct ctfread_trace *trace,
                      const struct stack *stack) {
  if (!stack || !trace || !self->has_stacks)
    return NO_DATUM;
  struct known_stack *known = &GROWN(self->stacks, self->stack_count, stack->index);
  const char *recording = recording_of(trace);
  if (known->recording == recording)
    return signed_datum(known->id);
  uint64_t hash = hash_text(hash_text(0, recording), stack->program);
  STACK_EACH(frame, stack)
    hash = hash_more(hash_text(hash_text(hash, frame->module), frame->function), frame->offset);
  known->recording = recording;
  known->id = (int64_t)(hash >> 1) ?: 1;
  if (wants(self, STACKS) && !map_find(&self->listed, known->id))
    list_stack(self, trace, stack, known->id);
  return signed_datum(known->id);
}

static struct datum site_of(struct derived *self, const struct stack *stack) {
  if (!stack || !self->has_stacks)
    return NO_DATUM;
  struct known_stack *known = &GROWN(self->stacks, self->stack_count, stack->index);
  size_t place;
  if (!known->site)
    known->site = frame_label(self->analysis, stack_site(self->analysis, stack, &place));
  return text_datum(known->site);
}

/* Spans */

/* The members of a JSON object. `others` may be NULL; its names get `suffix`. */
static void out_fields(struct output *out, const struct ctfread_value *fields, size_t first,
                       const struct ctfread_class *others, const char *suffix) {
  for (size_t i = first; fields && i < fields->count; i++) {
    const char *name = ctfread_member_name(fields, i);
    if (out->at > out->buffer && out->at[-1] != '{')
      out_char(out, ',');
    out_json(out, name, strlen(name));
    if (others && ctfread_class_member(others, CTFREAD_PAYLOAD, name) >= 0) {
      out->at--;
      out_format(out, "%s\"", suffix);
    }
    out_char(out, ':');
    out_json_value(out, &fields->members[i]);
  }
}

static char *keep(struct observer *observer, const struct ctfread_value *fields) {
  struct derived *self = (struct derived *)observer;
  struct output *out = &self->scratch;
  if (!wants(self, SPANS) || !fields || !fields->count)
    return NULL;
  out_clear(out);
  out_fields(out, fields, 0, NULL, NULL);
  return must_have(strndup(out->buffer, out_length(out)));
}

static void add_span(struct derived *self, const struct step *step) {
  const struct scope *scope = step->scope;
  struct output *out = &self->scratch;
  out_clear(out);
  out_char(out, '{');
  out_text(out, step->kept ?: "");
  out_fields(out, step->fields, step->first_field, step->kept_class, "_2");
  out_char(out, '}');
  ADD(SPANS, step->thread->image->trace, text_datum(step->name),
      text_datum(category_names[scope_category(scope)]), signed_datum(step->start_ns),
      unsigned_datum(step->start_ns + step->duration_ns),
      step->unfinished ? NO_DATUM : unsigned_datum(step->counted_ns), WHO(step->thread),
      signed_datum(step->unfinished), signed_datum(step->is_recursive),
      step->async_id ? unsigned_datum(*step->async_id) : NO_DATUM, written_datum(DATUM_JSON, out));
}

/* Calls, allocations and samples */

static struct datum field_of(const struct ctfread_value *fields, const char *name) {
  const struct ctfread_value *value = ctfread_member(fields, name);
  return is_integer(value) ? signed_datum(value->i) : NO_DATUM;
}

static void add_call(struct derived *self, const struct step *step) {
  const struct ctfread_trace *trace = step->thread->image->trace;
  const struct analysis *analysis = self->analysis;
  const struct stack *stack =
      step->event ? symbols_stack(analysis->symbols, step->event) : step->open_stack;
  bool is_wait = step->category == CATEGORY_LOCK || step->category == CATEGORY_IDLE;
  ADD(CALLS, trace, text_datum(step->name), text_datum(category_names[step->category]),
      signed_datum(step->start_ns), unsigned_datum(step->start_ns + step->duration_ns),
      unsigned_datum(step->duration_ns), WHO(step->thread),
      signed_datum(step->unfinished || analysis->past_window), field_of(step->fields, "fd"),
      text_datum(is_wait ? NULL : step->subject), text_datum(step->source),
      text_datum(step->subject), field_of(step->fields, "ret"), field_of(step->fields, "error"),
      unsigned_datum(step->bytes_read), unsigned_datum(step->bytes_written), site_of(self, stack),
      stack_id(self, trace, stack));
}

static void take_step(struct observer *observer, const struct step *step) {
  struct derived *self = (struct derived *)observer;
  self->subject = step->subject;
  if (step->scope && wants(self, SPANS))
    add_span(self, step);
  else if (!step->scope && step->lasts && (wants(self, CALLS) || wants(self, STACKS)))
    add_call(self, step);
}

static void take_allocation(struct observer *observer, const struct allocation *block) {
  struct derived *self = (struct derived *)observer;
  const struct ctfread_item *event = block->event;
  if (!wants(self, ALLOCATIONS) && !wants(self, STACKS))
    return;
  const struct ctfread_value *address = ctfread_member(event->scope[CTFREAD_PAYLOAD], "ptr");
  ADD(ALLOCATIONS, event->trace, event->has_time ? signed_datum(event->time_ns) : NO_DATUM,
      WHO(block->thread), is_integer(address) ? unsigned_datum(address->u) : NO_DATUM,
      unsigned_datum(block->size), unsigned_datum(block->blocks), unsigned_datum(block->bytes),
      site_of(self, block->stack), stack_id(self, event->trace, block->stack));
}

static void take_sample(struct observer *observer, const struct cpu_sample *sample) {
  struct derived *self = (struct derived *)observer;
  const struct ctfread_trace *trace = sample->thread->image->trace;
  const struct stack *stack = self->has_stacks ? sample->stack : NULL;
  ADD(SAMPLES, trace, signed_datum(sample->time_ns), WHO(sample->thread),
      unsigned_datum(sample->cpu_ns),
      text_datum(stack ? frame_label(self->analysis, place_frame(stack->places[0])) : NULL),
      stack_id(self, trace, stack));
}

/* Threads and processes */

static struct datum figure_of(const struct table *table, const char *key) {
  const struct cell *cell =
      table->count ? &table->rows[0][column_named(table->columns, key)] : NULL;
  return cell && cell->present ? unsigned_datum(cell->number) : NO_DATUM;
}

static void add_thread(struct derived *self, const struct thread *thread) {
  struct analysis *analysis = self->analysis;
  const struct thread_time *time = thread->time;
  if (!time || !thread->image->selected || time->last_ns < analysis->options.begin_ns ||
      time->first_ns > analysis->options.end_ns)
    return;
  struct table *split = table_new(thread_columns);
  if (thread->tid >= 0)
    add_thread_row(analysis, split, thread);
  ADD(THREADS, thread->image->trace, WHO(thread),
      signed_datum(within_window(analysis, time->first_ns)),
      signed_datum(within_window(analysis, time->last_ns)), figure_of(split, "running_ns"),
      figure_of(split, "waiting_ns"), figure_of(split, "other_ns"));
  table_free(split);
}

/* The report counts moments from the start of the trace. */
static bool is_moment(const char *key) {
  return !strcmp(key, "start_ns") || !strcmp(key, "usage_from_ns") ||
         !strcmp(key, "usage_until_ns");
}

static void add_process(struct derived *self, const struct ctfread_trace *trace,
                        const struct table *table, const struct cell *cells) {
  struct datum *values = must_have(calloc(table->width, sizeof *values));
  for (size_t i = 0; i < table->width; i++) {
    const struct column *column = &table->columns[i];
    int64_t origin_ns = is_moment(column->key) ? self->analysis->origin_ns : 0;
    if (cells[i].present)
      values[i] = column->type == CELL_TEXT ? text_datum(cells[i].text)
                  : column->type == CELL_STACK
                      ? stack_id(self, trace, cells[i].stack)
                      : signed_datum((int64_t)(cells[i].number + origin_ns));
  }
  add_row(self, PROCESSES, trace, values, table->width);
  free(values);
}

/* The section has a row for each process that counts, in this order. A process with no trace of its
 * own is of its parent's recording. */
static void add_processes(struct derived *self) {
  struct table *table = table_new(sections[SECTION_PROCESSES].columns);
  struct map traces = {0};
  size_t next = 0;
  sections[SECTION_PROCESSES].fill(self->analysis, table);
  DICT_EACH(const struct process, process, self->analysis->processes) {
    const struct ctfread_trace *trace =
        process->image ? process->image->trace : map_pointer(&traces, process->parent_pid + 2);
    map_put(&traces, process->pid + 2)->pointer = (void *)trace;
    if (process_counts(self->analysis, process))
      add_process(self, trace, table, table->rows[next++]);
  }
  map_free(&traces);
  table_free(table);
}

static void finish(struct observer *observer) {
  struct derived *self = (struct derived *)observer;
  if (wants(self, THREADS))
    DICT_EACH(const struct thread, thread, self->analysis->threads)
      add_thread(self, thread);
  if (wants(self, PROCESSES) || wants(self, STACKS))
    add_processes(self);
}

void derived_start(struct derived *self, struct analysis *analysis, unsigned kinds,
                   bool has_stacks) {
  *self = (struct derived){
      .observer = {.step = take_step,
                   .keep = keep,
                   .finish = finish,
                   .sample = take_sample,
                   .allocation = take_allocation},
      .analysis = analysis,
      .kinds = kinds,
      .has_stacks = has_stacks,
  };
  STAILQ_INIT(&self->rows);
  out_open_memory(&self->scratch);
  analysis_observe(analysis, &self->observer);
}

struct row *derived_take(struct derived *self) {
  struct row *row = STAILQ_FIRST(&self->rows);
  if (row)
    STAILQ_REMOVE_HEAD(&self->rows, link);
  return row;
}

void derived_free(struct derived *self) {
  for (struct row *row; (row = derived_take(self));)
    free(row);
  free(self->stacks);
  map_free(&self->listed);
  out_close(&self->scratch);
}
