/* Writes figures with their units, and stacks and waiters in one line. */
#include "tools/output/words.h"
#include "common/base/text.h"
#include "tools/analysis/slowest.h"

enum { CALLERS_SHOWN = 3 };

void out_count(struct output *out, uint64_t count) {
  if (count < 1000) {
    out_unsigned(out, count);
    return;
  }
  out_count(out, count / 1000);
  out_format(out, ",%03u", (unsigned)(count % 1000));
}

/* Three digits, in the largest unit that leaves one before the point. */
static void out_scaled(struct output *out, double value, double step, const char *const *units) {
  const char *const *unit = units;
  for (; unit[1] && value >= step - 0.5; unit++)
    value /= step;
  int decimals = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  out_format(out, "%.*f %s", decimals, value, *unit);
}

void out_size(struct output *out, uint64_t bytes) {
  out_scaled(out, bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

void out_duration(struct output *out, uint64_t ns) {
  out_scaled(out, ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

/* The length of the next piece of a name. An operator is one piece, with the brackets in it. */
static size_t piece_length(const char *at) {
  size_t word = strlen("operator");
  if (strncmp(at, "operator", word) != 0)
    return 1;
  size_t sign = strncmp(at + word, "()", 2) ? strspn(at + word, "<>=- ") : 2;
  return word + (sign < 3 ? sign : 3);
}

void out_short_name(struct output *out, const char *function) {
  char name[256];
  size_t length = 0, depth = 0;
  bool in_type = *function == '<'; /* Of Rust's `<Type as Trait>::method`, the type is kept. */
  for (const char *at = function + in_type; *at && length < sizeof name - 16;) {
    if (in_type && !depth && (*at == '>' || starts_with(at, " as "))) {
      in_type = false;
      depth = 1;
    }
    if (skip_prefix(&at, "(anonymous namespace)::") ||
        (at > function && at[-1] == ')' && skip_prefix(&at, " const")))
      continue;
    size_t size = piece_length(at);
    if (*at == '<' || *at == '(')
      depth++;
    else if (depth)
      depth -= *at == '>' || *at == ')';
    else if (*at == ' ')
      length = 0; /* That was the type that it returns. */
    else
      length = (char *)mempcpy(name + length, at, size) - name;
    at += size;
  }
  if (length)
    out_safe(out, name, length);
  else
    out_safe_text(out, function);
}

static void out_site(struct output *out, struct analysis *analysis, const struct frame *frame) {
  if (!frame->function) {
    out_safe_text(out, frame_label(analysis, frame));
    return;
  }
  (frame->module ? out_short_name : out_safe_text)(out, frame->function);
  if (frame->file || frame->module) {
    out_text(out, " (");
    out_safe_text(out, basename(frame->file ?: frame->module));
    if (frame->file)
      out_format(out, ":%u", frame->line);
    out_char(out, ')');
  }
}

/* The next frame outwards that is the program's own, or NULL. `main` is the last. */
static const struct frame *next_caller(const struct stack *stack, const struct frame *frame,
                                       size_t *place) {
  if (frame->function && !strcmp(frame->function, "main"))
    return NULL;
  while (frame->outer || ++*place < stack->depth) {
    frame = frame->outer ?: place_frame(stack->places[*place]);
    if (!frame->standard)
      return frame;
  }
  return NULL;
}

/* Offsets say little in one line, so dots stand for callers with no name, and for recursion. */
void out_stack(struct output *out, struct analysis *analysis, const struct stack *stack) {
  size_t place;
  const struct frame *frame = stack_site(analysis, stack, &place);
  out_site(out, analysis, frame);
  const char *previous = frame->function;
  bool gap = false;
  for (int shown = 0; shown < CALLERS_SHOWN && (frame = next_caller(stack, frame, &place));) {
    if (!frame->function || frame->function == previous) {
      gap = true;
      continue;
    }
    out_text(out, gap ? " < .. < " : " < ");
    out_short_name(out, previous = frame->function);
    gap = false;
    shown++;
  }
}

static size_t other_threads(const struct table *waiters) {
  struct map seen = {0};
  for (size_t i = 0; i < waiters->count; i++)
    map_put(&seen, waiters->rows[i][WAITER_TID].number + 2);
  size_t count = seen.count;
  map_free(&seen);
  return count - 1;
}

static void out_waiters(struct output *out, struct analysis *analysis,
                        const struct table *waiters) {
  const struct cell *first = waiters->rows[0];
  out_safe_text(out, first[WAITER_THREAD].text);
  if (first[WAITER_STACK].present) {
    size_t place;
    out_text(out, " in ");
    out_site(out, analysis, stack_site(analysis, first[WAITER_STACK].stack, &place));
  }
  size_t others = other_threads(waiters);
  if (others)
    out_format(out, " and %zu more", others);
}

static void out_after(struct output *out, const char *words, const struct cell *cell) {
  if (!cell->present)
    return;
  out_text(out, words);
  out_safe_text(out, cell->text);
}

void out_part(struct output *out, const struct cell *part, bool is_brief) {
  bool is_lock = !strcmp(part[PART_KIND].text, "lock") && part[PART_OBJECT].present;
  if (is_brief && is_lock) {
    out_after(out, "for ", &part[PART_OBJECT]);
  } else {
    out_after(out, strcmp(part[PART_KIND].text, "cpu") ? "in " : "of CPU in ", &part[PART_NAME]);
    out_after(out, " on ", &part[PART_OBJECT]);
  }
  out_after(out, ", holding ", &part[PART_HOLDING]);
  out_after(out, part[PART_HELD].present ? ", held by " : ", held at first by ",
            &part[PART_HELD_BY]);
}

/* A wait, call or function says more than the scope around it, if it has most of that time. */
static void out_largest_part(struct output *out, const struct table *parts) {
  if (!parts->count) {
    out_text(out, "(none)");
    return;
  }
  const struct cell *part = parts->rows[0];
  for (size_t i = parts->count; i--;)
    if (strcmp(parts->rows[i][PART_KIND].text, "scope") != 0 &&
        parts->rows[i][PART_TIME].number > parts->rows[0][PART_TIME].number / 2)
      part = parts->rows[i];
  out_duration(out, part[PART_TIME].number);
  out_char(out, ' ');
  out_part(out, part, true);
}

void out_open_scopes(struct output *out, const struct table *scopes) {
  const char *before = "";
  for (size_t i = 0; i < scopes->count; i++) {
    const struct cell *row = scopes->rows[i];
    out_after(out, before, &row[OPEN_SCOPE_NAME]);
    out_after(out, " ", &row[OPEN_SCOPE_LABEL]);
    bool goes_on = i + 1 < scopes->count &&
                   scopes->rows[i + 1][OPEN_SCOPE_TID].number == row[OPEN_SCOPE_TID].number;
    before = goes_on ? " < " : "; ";
    if (!goes_on) {
      out_after(out, " (", &row[OPEN_SCOPE_THREAD]);
      out_format(out, " %lld)", (long long)row[OPEN_SCOPE_TID].number);
    }
  }
}

void out_cell(struct output *out, struct analysis *analysis, const struct column *column,
              const struct cell *cell) {
  if (!cell->present) {
    out_text(out, column->type == CELL_STACK ? "(no stack)" : "-");
    return;
  }
  switch (column->type) {
  case CELL_COUNT:
    return out_count(out, cell->number);
  case CELL_BYTES:
    return out_size(out, cell->number);
  case CELL_TIME:
    return out_duration(out, cell->number);
  case CELL_REAL:
    return out_format(out, is_whole(cell->real) ? "%.0Lf" : "%.6Lg", cell->real);
  case CELL_ID:
    return out_unsigned(out, cell->number);
  case CELL_TEXT:
    return out_safe_text(out, cell->text);
  case CELL_STACK:
    return out_stack(out, analysis, cell->stack);
  case CELL_TABLE:
    if (cell->table->columns == part_columns)
      return out_largest_part(out, cell->table);
    if (cell->table->columns == open_scope_columns)
      return out_open_scopes(out, cell->table);
    return out_waiters(out, analysis, cell->table);
  }
}
