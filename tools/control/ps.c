/* Lists the buffers in shared memory, with the state of their processes. */
#include <stdlib.h>
#include <string.h>

#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"
#include "tools/control/buffers.h"
#include "tools/control/control.h"
#include "tools/control/version1.h"
#include "tools/util/amounts.h"
#include "tools/util/json.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

struct row {
  uint32_t pid;
  const char *mode, *state;
  struct buffer_totals totals;
  uint64_t memory;
  char program[NAME_SIZE], buffer[160], output[SETTINGS_MAX_PATH], rules[RULES_MAX_TEXT];
};

struct table {
  struct row *rows;
  size_t count, capacity;
};

static const char *state_of(const struct found_buffer *found) {
  const struct recording *recording = found->recording;
  bool attended = recording && is_attended(recording->config);
  if (!found->lives)
    return attended ? "ending" : "orphan";
  if (recording && recording->config->external && !attended)
    return "undrained";
  return recording && LOAD(recording->page->drain_error) ? "stalled" : "running";
}

static bool add_row(struct found_buffer *found, void *context) {
  struct table *table = context;
  const struct buffer_header *header = found->buffer.header;
  table->rows = grow_to_hold(table->rows, &table->capacity, table->count, sizeof *table->rows);
  struct row *row = &table->rows[table->count++];
  *row = (struct row){.pid = header->process.pid,
                      .mode = header->flight ? "flight" : "stream",
                      .state = state_of(found),
                      .totals = buffer_totals(&found->buffer),
                      .memory = LOAD(header->reserved)};
  copy_shared_text(row->program, header->process.name, sizeof row->program);
  copy_shared_text(row->buffer, found->name, sizeof row->buffer);
  copy_shared_text(row->output, header->output, sizeof row->output);
  rules_in_force(header, row->rules);
  return false;
}

static int by_pid(const void *a, const void *b) {
  const struct row *first = a, *second = b;
  return ORDER(first->pid, second->pid);
}

static void print_table(struct output *out, const struct table *table) {
  size_t orphans = 0;
  out_format(out, "%7s  %-16s %-6s %-9s %12s %10s %5s %10s  %s\n", "PID", "PROGRAM", "MODE",
             "STATE", "WRITTEN", "LOST", "USED", "MEMORY", "OUTPUT");
  for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
    size_t length = strlen(row->program);
    out_format(out, "%7u  ", row->pid);
    out_safe(out, row->program, length);
    out_format(out, "%*s %-6s %-9s %12llu %10llu %4.0f%% %10s  ",
               length < 16 ? (int)(16 - length) : 0, "", row->mode, row->state,
               (unsigned long long)row->totals.written, (unsigned long long)row->totals.discarded,
               100.0 * (double)row->totals.held / (double)larger(row->totals.capacity, 1),
               as_size(row->memory).text);
    out_safe_text(out, row->output);
    out_char(out, '\n');
    orphans += !strcmp(row->state, "orphan");
  }
  if (orphans)
    out_text(out, "\nAn orphan is the buffer of a process that died. `ctftrace recover` writes "
                  "its events\nand frees its memory.\n");
}

static void print_json(struct output *out, const struct table *table) {
  struct json json = {.out = out, .spaced = true};
  json_array(&json, NULL);
  for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
    json.gap = "\n  ";
    json_object(&json, NULL);
    json_unsigned(&json, "pid", row->pid);
    json_unsigned(&json, "written", row->totals.written);
    json_unsigned(&json, "lost", row->totals.discarded);
    json_unsigned(&json, "held_bytes", row->totals.held);
    json_unsigned(&json, "capacity_bytes", row->totals.capacity);
    json_unsigned(&json, "memory_bytes", row->memory);
    json_text(&json, "program", row->program);
    json_text(&json, "mode", row->mode);
    json_text(&json, "state", row->state);
    json_text(&json, "rules", row->rules);
    json_text(&json, "output", row->output);
    json_text(&json, "buffer", row->buffer);
    json_end_object(&json);
  }
  out_text(out, table->count ? "\n]\n" : "]\n");
}

int ps_print(bool as_json) {
  struct table table = {0};
  struct output out;
  buffers_visit(0, NULL, add_row, &table);
  version1_visit(0, add_row, &table);
  if (table.count)
    qsort(table.rows, table.count, sizeof *table.rows, by_pid);
  out_open(&out, NULL);
  (as_json ? print_json : print_table)(&out, &table);
  out_close(&out);
  free(table.rows);
  return EXIT_GOOD;
}
