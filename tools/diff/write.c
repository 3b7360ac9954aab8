/* A comparison as text for a terminal or a log, and as JSON. */
#include "tools/diff/write.h"

#include "tools/output/report.h"
#include "tools/output/words.h"

const char *const side_names[] = {"old", "new", "both"};

static uint64_t value_of(const struct change *change, int side) {
  return change->row->values[side][change->figure];
}

/* The old value must not be 0. */
static double percent_of(const struct change *change) {
  double before = (double)value_of(change, OLD);
  return 100 * ((double)value_of(change, NEW) - before) / before;
}

static uint64_t duration_of(const struct side *side) {
  return side->analysis->end_ns - side->analysis->begin_ns;
}

static void out_figure(struct output *out, enum figure_id id, uint64_t value) {
  struct cell cell = number_cell(value);
  out_cell(out, NULL, figure_column(id), &cell);
}

static void put_amount(struct output *out, const char *sign, enum figure_id id, uint64_t value) {
  struct output text;
  out_open_memory(&text);
  out_text(&text, sign);
  out_figure(&text, id, value);
  out_char(&text, 0);
  out_format(out, " %11s", text.buffer);
  out_close(&text);
}

static void put_change(struct output *out, const struct change *change) {
  const struct row *row = change->row;
  uint64_t before = value_of(change, OLD), after = value_of(change, NEW);
  out_colour(out, change->is_over ? COLOUR_ALERT : COLOUR_OFF);
  out_char(out, change->is_over ? '!' : ' ');
  put_amount(out, "", change->figure, before);
  put_amount(out, "", change->figure, after);
  put_amount(out, after > before ? "+" : "-", change->figure,
             after > before ? after - before : before - after);
  if (before && row->is_in[NEW])
    out_format(out, " %+8.1f%%", percent_of(change));
  else
    out_format(out, " %9s", before ? "gone" : "new");
  out_format(out, "  %-13s  ", figure_column(change->figure)->key);
  if (row->program || row->section == SECTION_LOCKS) {
    out_safe_text(out, row->program ?: row->kind ?: "");
    out_text(out, row->program ? ": " : row->kind ? " " : "");
  }
  out_safe_text(out, row->name);
  out_colour(out, COLOUR_OFF);
  out_char(out, '\n');
}

static void put_section(struct output *out, const struct diff *diff, enum section_id section,
                        size_t rows) {
  size_t seen = 0, left_out = 0;
  for (size_t i = 0; i < diff->change_count; i++) {
    const struct change *change = &diff->changes[i];
    if (change->row->section != section)
      continue;
    if (!seen) {
      out_colour(out, COLOUR_BOLD);
      out_format(out, "\n%s\n", sections[section].title);
      out_colour(out, COLOUR_OFF);
      out_format(out, "  %11s %11s %11s %9s  %-13s  name\n", "old", "new", "change", "", "figure");
    }
    if (seen++ < rows || change->is_over)
      put_change(out, change);
    else
      left_out++;
  }
  if (left_out)
    out_format(out, "  and %zu more; -n all shows them\n", left_out);
}

static bool say_the_same(const struct refusal *a, const struct refusal *b) {
  return a->side == b->side && a->rows == b->rows && a->first == b->first &&
         !strcmp(a->why, b->why);
}

/* One line names all the figures that were refused for one reason. */
static void put_refusal(struct output *out, const struct diff *diff,
                        const struct refusal *refusal) {
  const char *before = "not compared: ";
  for (size_t i = 0; i < diff->refusals.count; i++) {
    const struct refusal *other = diff->refusals.records[i];
    if (!say_the_same(refusal, other))
      continue;
    if (i < dict_index(refusal))
      return;
    out_format(out, "%s%s", before, figures[other->figure].name);
    before = ", ";
  }
  if (refusal->rows) {
    out_text(out, " of ");
    out_safe_text(out, refusal->first);
  }
  if (refusal->rows > 1)
    out_format(out, " and %zu more", refusal->rows - 1);
  out_format(out, " (%s: ", side_names[refusal->side]);
  out_safe_text(out, refusal->why);
  out_text(out, ")\n");
}

static void put_unsure(struct output *out, const struct change *change) {
  out_format(out, "not sure: %s went from ", figures[change->figure].name);
  out_figure(out, change->figure, value_of(change, OLD));
  out_text(out, " to ");
  out_figure(out, change->figure, value_of(change, NEW));
  out_text(out, ", but with so few samples a change counts from ");
  out_figure(out, change->figure, change->noise);
  out_char(out, '\n');
}

void diff_write_text(struct output *out, const struct diff *diff, size_t rows) {
  for (int side = 0; side < SIDES; side++) {
    out_format(out, "%s: ", side_names[side]);
    out_safe_text(out, diff->sides[side].path);
    out_text(out, ", ");
    out_duration(out, duration_of(&diff->sides[side]));
    out_char(out, '\n');
  }
  bool is_written[SECTIONS] = {0};
  for (size_t i = 0; i < diff->change_count; i++) {
    enum section_id section = diff->changes[i].row->section;
    if (!is_written[section])
      put_section(out, diff, section, rows);
    is_written[section] = true;
  }
  if (!diff->change_count)
    out_text(out, diff->compared ? "\nNo change is large enough to count.\n"
                                 : "\nNothing could be compared.\n");
  bool has_remarks = diff->refusals.count;
  for (int id = 0; id < FIGURES; id++)
    has_remarks |= diff->unsure[id].row != NULL;
  out_text(out, has_remarks ? "\n" : "");
  for (int id = 0; id < FIGURES; id++)
    if (diff->unsure[id].row)
      put_unsure(out, &diff->unsure[id]);
  DICT_EACH(const struct refusal, refusal, diff->refusals)
    put_refusal(out, diff, refusal);
}

static void json_change(struct json *json, const struct change *change) {
  json_object(json, NULL);
  json_text(json, "figure", figures[change->figure].name);
  json_text(json, "name", change->row->name);
  json_text(json, "program", change->row->program);
  json_text(json, "kind", change->row->kind);
  for (int side = 0; side < SIDES; side++)
    json_unsigned(json, side_names[side], value_of(change, side));
  json_real(json, "change", (long double)value_of(change, NEW) - value_of(change, OLD));
  if (value_of(change, OLD))
    json_real(json, "percent", percent_of(change));
  else
    json_null(json, "percent");
  json_unsigned(json, "noise", change->noise);
  json_bool(json, "fails_gate", change->is_over);
  json_end_object(json);
}

static void json_refusal(struct json *json, const struct refusal *refusal, bool is_gate) {
  json_object(json, NULL);
  json_text(json, "figure", figures[refusal->figure].name);
  json_text(json, "side", side_names[refusal->side]);
  json_text(json, "reason", refusal->why);
  json_unless(json, "rows", !refusal->rows, refusal->rows);
  json_text(json, "name", refusal->first);
  json_bool(json, "fails_gate", is_gate && refusal->fails_gate);
  json_end_object(json);
}

void diff_json_sides(struct json *json, const struct diff *diff) {
  for (int side = 0; side < SIDES; side++) {
    json_object(json, side_names[side]);
    json_text(json, "path", diff->sides[side].path);
    json_unsigned(json, "duration_ns", duration_of(&diff->sides[side]));
    json_coverage(json, diff->sides[side].analysis);
    json_end_object(json);
    json->gap = "\n";
  }
}

void diff_json_verdict(struct json *json, const struct diff *diff) {
  static const char *const results[] = {"passed", "grew", "unknown"};
  json_array(json, "not_compared");
  DICT_EACH(const struct refusal, refusal, diff->refusals) {
    json->gap = "\n  ";
    json_refusal(json, refusal, diff->options.is_gate);
  }
  json_end_array(json);
  json->gap = "\n";
  json_text(json, "gate", diff->options.is_gate ? results[diff->gate] : NULL);
}

void diff_write_json(struct output *out, const struct diff *diff) {
  struct json json = {.out = out};
  json_object(&json, NULL);
  diff_json_sides(&json, diff);
  json_array(&json, "changes");
  for (size_t i = 0; i < diff->change_count; i++) {
    json.gap = "\n  ";
    json_change(&json, &diff->changes[i]);
  }
  json_end_array(&json);
  json.gap = "\n";
  diff_json_verdict(&json, diff);
  json_end_line(&json);
}
