/* The report for scripts: one JSON object, with a row on each line. */
#include "tools/output/json.h"

#include <inttypes.h>

#include "tools/output/words.h"

void json_text(struct output *out, const char *text) {
  if (text)
    out_json(out, text, strlen(text));
  else
    out_text(out, "null");
}

void json_real(struct output *out, long double value) {
  if (is_whole(value))
    out_real(out, value);
  else
    out_json_double(out, (double)value);
}

void json_comma(struct output *out, size_t index) {
  if (index)
    out_char(out, ',');
}

static void put_frame(struct output *out, const struct frame *frame) {
  out_text(out, "{\"function\":");
  json_text(out, frame->function);
  if (frame->file) {
    out_text(out, ",\"file\":");
    json_text(out, frame->file);
    out_format(out, ",\"line\":%u", frame->line);
  }
  out_text(out, ",\"module\":");
  json_text(out, frame->module);
  out_format(out, ",\"offset\":%" PRIu64 "%s}", frame->offset,
             frame->outer ? ",\"inlined\":true" : "");
}

static void put_stack(struct output *out, const struct stack *stack) {
  size_t written = 0;
  out_char(out, '[');
  for (size_t i = 0; i < stack->depth; i++)
    for (const struct frame *frame = place_frame(stack->places[i]); frame; frame = frame->outer) {
      json_comma(out, written++);
      put_frame(out, frame);
    }
  out_char(out, ']');
}

static void put_table(struct output *out, const struct table *table, const char *before_row);

static void put_cell(struct output *out, enum cell_type type, const struct cell *cell) {
  if (!cell->present)
    out_text(out, "null");
  else if (type == CELL_REAL)
    json_real(out, cell->real);
  else if (type == CELL_TEXT)
    json_text(out, cell->text);
  else if (type == CELL_STACK)
    put_stack(out, cell->stack);
  else if (type == CELL_TABLE)
    put_table(out, cell->table, "");
  else
    out_unsigned(out, cell->number);
}

static void put_table(struct output *out, const struct table *table, const char *before_row) {
  out_char(out, '[');
  for (size_t i = 0; i < table->count; i++) {
    json_comma(out, i);
    out_text(out, before_row);
    for (size_t column = 0; column < table->width; column++) {
      out_format(out, "%c\"%s\":", column ? ',' : '{', table->columns[column].key);
      put_cell(out, table->columns[column].type, &table->rows[i][column]);
    }
    out_char(out, '}');
  }
  out_char(out, ']');
}

static void put_number(struct output *out, const char *key, uint64_t number) {
  out_format(out, "\"%s\":%" PRIu64 ",", key, number);
}

static void put_memory(struct output *out, const struct report *report) {
  const struct analysis *analysis = report->analysis;
  const struct memory *memory = &analysis->memory;
  out_char(out, '{');
  put_number(out, "allocations", report->heap.allocations);
  put_number(out, "bytes", report->heap.bytes);
  put_number(out, "peak_bytes", memory->peak_bytes);
  put_number(out, "peak_offset_ns", memory->peaks ? memory->peak_ns - analysis->origin_ns : 0);
  put_number(out, "short_lived", report->heap.short_lived);
  put_number(out, "leaked", report->heap.leaked);
  put_number(out, "leaked_bytes", report->heap.leaked_bytes);
  put_number(out, "failures", memory->failures);
  put_number(out, "mappings", memory->mappings);
  put_number(out, "mapped_bytes", memory->mapped_bytes);
  out_text(out, "\"sites\":");
  put_table(out, report->tables[SECTION_MEMORY], "\n  ");
  out_char(out, '}');
}

void json_notes(struct output *out, struct report *report) {
  report_gather_notes(report);
  bool exact = true;
  out_text(out, "\"notes\":[");
  for (size_t i = 0; i < report->note_count; i++) {
    const struct note *note = &report->notes[i];
    json_comma(out, i);
    out_format(out, "\n  {\"inexact\":%s,\"text\":", note->kind == NOTE_INEXACT ? "true" : "false");
    json_text(out, note->text);
    out_char(out, '}');
    exact &= note->kind != NOTE_INEXACT;
  }
  out_format(out, "],\n\"exact\":%s", exact ? "true" : "false");
}

void write_json(struct output *out, struct report *report) {
  const struct analysis *analysis = report->analysis;
  out_text(out, "{\"trace\":{");
  put_number(out, "duration_ns", analysis->end_ns - analysis->begin_ns);
  put_number(out, "events", analysis->events);
  put_number(out, "discarded", analysis->source.discarded);
  put_number(out, "lost_packets", analysis->source.lost_packets);
  put_number(out, "wrapped_streams", analysis->wrapped_streams);
  out_text(out, "\"begin\":\"");
  out_time(out, analysis->begin_ns);
  out_text(out, "\"},\n");
  for (int id = 0; id < SECTIONS; id++) {
    if (!report->tables[id])
      continue;
    out_format(out, "\"%s\":", sections[id].name);
    if (id == SECTION_MEMORY)
      put_memory(out, report);
    else
      put_table(out, report->tables[id], "\n  ");
    out_text(out, ",\n");
  }
  json_notes(out, report);
  out_text(out, "}\n");
}
