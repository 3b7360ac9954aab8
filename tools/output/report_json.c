/* The report for scripts: one JSON object, with a row on each line. */
#include "tools/output/report.h"

static void put_stack(struct json *json, const char *key, const struct stack *stack) {
  json_array(json, key);
  STACK_EACH(frame, stack) {
    json_object(json, NULL);
    json_text(json, "function", frame->function);
    if (frame->file) {
      json_text(json, "file", frame->file);
      json_unsigned(json, "line", frame->line);
    }
    json_text(json, "module", frame->module);
    json_unsigned(json, "offset", frame->offset);
    if (frame->outer)
      json_bool(json, "inlined", true);
    json_end_object(json);
  }
  json_end_array(json);
}

void json_table(struct json *json, const char *key, const struct table *table,
                const char *before_row) {
  json_array(json, key);
  for (size_t i = 0; i < table->count; i++) {
    json->gap = before_row;
    if (table->width == 1) { /* A list of names. */
      json_text(json, NULL, table->rows[i]->text);
      continue;
    }
    json_object(json, NULL);
    const struct cell *cell = table->rows[i];
    for (const struct column *column = table->columns; column->key; column++, cell++)
      if (!cell->present)
        json_null(json, column->key);
      else if (column->type == CELL_REAL)
        json_real(json, column->key, cell->real);
      else if (cell->is_json)
        out_text(json_item(json, column->key), cell->text);
      else if (column->type == CELL_TEXT)
        json_text(json, column->key, cell->text);
      else if (column->type == CELL_STACK)
        put_stack(json, column->key, cell->stack);
      else if (column->type == CELL_TABLE)
        json_table(json, column->key, cell->table, NULL);
      else
        json_unsigned(json, column->key, cell->number);
    json_end_object(json);
  }
  json_end_array(json);
}

void json_unless(struct json *json, const char *key, bool is_unknown, uint64_t number) {
  if (is_unknown)
    json_null(json, key);
  else
    json_unsigned(json, key, number);
}

void json_coverage(struct json *json, const struct analysis *analysis) {
  const struct covered *covered = &analysis->covered;
  json_time(json, "begin", analysis->begin_ns);
  json_time(json, "end", analysis->end_ns);
  if (covered->whole_since_ns <= analysis->end_ns)
    json_time(json, "whole_since", covered->whole_since_ns);
  else
    json_null(json, "whole_since");
  json_unsigned(json, "snapshots", covered->snapshots);
  json_text(json, "snapshot_cause", covered->snapshot_cause);
}

static void put_memory(struct json *json, const struct report *report) {
  const struct analysis *analysis = report->analysis;
  const struct memory *memory = &analysis->memory;
  json_object(json, sections[SECTION_MEMORY].name);
  bool is_unseen = memory->unseen_in;
  bool lacks_peak = is_unseen || analysis->covered.lacks_peak;
  bool lacks_leaks = is_unseen || leak_sum_is_unknown(analysis);
  json_bool(json, "estimated", memory->distance);
  json_unless(json, "allocations", is_unseen, report->heap.allocations);
  json_unless(json, "bytes", is_unseen, report->heap.bytes);
  json_unless(json, "peak_bytes", lacks_peak, memory->peak_bytes);
  json_unless(json, "peak_offset_ns", lacks_peak,
              memory->peaks ? memory->peak_ns - analysis->origin_ns : 0);
  json_unless(json, "short_lived", is_unseen || short_lives_are_unknown(analysis),
              report->heap.short_lived);
  json_unless(json, "leaked", lacks_leaks, report->heap.leaked);
  json_unless(json, "leaked_bytes", lacks_leaks, report->heap.leaked_bytes);
  json_unless(json, "failures", is_unseen, memory->failures);
  json_unsigned(json, "mappings", memory->mappings);
  json_unsigned(json, "mapped_bytes", memory->mapped_bytes);
  json_table(json, "sites", report->tables[SECTION_MEMORY], "\n  ");
  json_end_object(json);
}

void json_notes(struct json *json, struct report *report) {
  report_gather_notes(report);
  bool exact = true;
  json->gap = "\n";
  json_array(json, "notes");
  for (const struct note *note = report->notes; note < report->notes + report->note_count; note++) {
    json->gap = "\n  ";
    json_object(json, NULL);
    json_bool(json, "inexact", note->kind == NOTE_INEXACT);
    json_text(json, "text", note->text);
    json_end_object(json);
    exact &= note->kind != NOTE_INEXACT;
  }
  json_end_array(json);
  json->gap = "\n";
  json_bool(json, "exact", exact);
}

void write_json(struct output *out, struct report *report) {
  const struct analysis *analysis = report->analysis;
  struct json json = {.out = out};
  json_object(&json, NULL);
  json_object(&json, "trace");
  json_unsigned(&json, "duration_ns", analysis->end_ns - analysis->begin_ns);
  json_unsigned(&json, "events", analysis->events);
  json_unsigned(&json, "discarded", analysis->discarded);
  json_unsigned(&json, "lost_packets", analysis->lost_packets);
  json_unsigned(&json, "wrapped_streams", wrapped_streams(&analysis->gaps));
  json_unsigned(&json, "waited_ns", ctfread_waited_ns(analysis->reader));
  json_unless(&json, "sampled_ns", !analysis->has_sampling, analysis->sampled.cpu_ns);
  json_coverage(&json, analysis);
  json_end_object(&json);
  for (int id = 0; id < SECTIONS; id++) {
    json.gap = "\n";
    if (report->tables[id] && id == SECTION_MEMORY)
      put_memory(&json, report);
    else if (report->tables[id])
      json_table(&json, sections[id].name, report->tables[id], "\n  ");
  }
  json_notes(&json, report);
  json_end_line(&json);
}
