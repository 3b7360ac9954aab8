/* Judges each figure of each row: refused, within the noise, or changed. */
#include "tools/diff/compare.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/values.h"
#include "tools/analysis/times.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

/* A percentile from a histogram is within 0.2% on each side. */
static const double HISTOGRAM_ERROR = 0.004;

static void refuse(struct diff *diff, struct refusal refusal, const struct row *row) {
  const uintptr_t key[] = {refusal.figure, refusal.side, (uintptr_t)refusal.why};
  bool fresh;
  struct refusal *kept = dict_get(&diff->refusals, key, sizeof key, sizeof *kept, &fresh);
  if (fresh) {
    *kept = refusal;
    kept->first = row ? row->name : NULL;
  }
  kept->rows += row != NULL;
  if (refusal.fails_gate)
    diff->gate = GATE_UNKNOWN;
}

/* Refuses the figure, for one row or with NULL for all, if either side has a doubt. */
static bool is_refused(struct diff *diff, enum figure_id id, const struct doubt doubts[SIDES],
                       const struct row *row) {
  bool is_shared = doubts[OLD].why && doubts[NEW].why;
  bool is_same = is_shared && !strcmp(doubts[OLD].why, doubts[NEW].why);
  for (int side = 0; side < (is_same ? 1 : SIDES); side++)
    if (doubts[side].why)
      refuse(diff,
             (struct refusal){id, is_same ? SIDES : side, doubts[side].why,
                              .fails_gate = doubts[side].is_loss || !is_shared},
             row);
  return doubts[OLD].why || doubts[NEW].why;
}

static bool lacks_names_of(const struct symbols *symbols, const char *binary) {
  const char *path, *why;
  bool has_names;
  for (size_t i = 0; (path = symbols_unusable(symbols, i, &why, &has_names)); i++)
    if (!has_names && !strcmp(basename(path), basename(binary)))
      return true;
  return false;
}

/* Functions that have names on one side only would all seem to have come or gone. */
static const char *why_no_names(struct diff *diff, int side) {
  struct analysis *analysis = diff->sides[side].analysis;
  const char *path, *why;
  bool has_names;
  for (size_t i = 0; (path = symbols_unusable(analysis->symbols, i, &why, &has_names)); i++)
    if (!has_names && !lacks_names_of(diff->sides[!side].analysis->symbols, path))
      return analysis_text(analysis, "%s %s; give a copy's folder to --symbols", path, why);
  return NULL;
}

static struct doubt doubt_of_row(const struct diff *diff, const struct row *row, enum figure_id id,
                                 int side, const char *no_names) {
  const struct side *self = &diff->sides[side];
  if (row->needs_symbols && no_names)
    return (struct doubt){no_names, true};
  if (row->has_hung[side])
    return (struct doubt){"a run never ended, and took over twice as long as any that did", false};
  if (row->unknown[side] & 1u << id)
    return (struct doubt){"`ctftrace report` has no value for it", false};
  if (row->role != ROW_PLAIN)
    return (struct doubt){0};
  if (row->section == SECTION_CPU && !few_are_lost(&self->analysis->sampled))
    return (struct doubt){"too many samples were lost", true};
  if ((row->section == SECTION_MEMORY || row->section == SECTION_LEAKS) &&
      self->report.heap.allocations && !self->analysis->memory.has_stacks)
    return (struct doubt){"allocations have no stacks; record with --stacks", false};
  return (struct doubt){0};
}

static bool has_figure(const struct row *row, enum figure_id id) {
  if (row->section != figures[id].section)
    return false;
  if (row->role != ROW_PLAIN)
    return figures[id].has_sum;
  if (figures[id].least_runs)
    return row->is_in[OLD] && row->is_in[NEW];
  if (id == SCOPES_SELF || id == SCOPES_CPU)
    return strcmp(row->kind, category_names[CATEGORY_ASYNC]);
  /* Of two peaks that are nearly as high, chance picks one, and with it each site's share. */
  return id != MEMORY_PEAK;
}

static bool name_matches(struct span item, const struct row *row) {
  char *pattern = must_have(strndup(item.at, item.length));
  bool matches = !strcmp(pattern, row->name) || !fnmatch(pattern, row->name, 0);
  free(pattern);
  return matches;
}

static bool is_chosen(const struct diff *diff, const struct row *row) {
  bool matches = !diff->options.names;
  for (struct span list = span_of(diff->options.names ?: ""), item;
       !matches && span_next_item(&list, &item);)
    matches = name_matches(item, row);
  return matches;
}

static struct span first_unmatched_name(const struct diff *diff) {
  for (struct span list = span_of(diff->options.names ?: ""), item; span_next_item(&list, &item);) {
    bool matches = false;
    DICT_EACH(const struct row, row, diff->rows.all)
      matches = matches || name_matches(item, row);
    if (!matches)
      return item;
  }
  return span_of("");
}

static const struct process *first_crashed(const struct analysis *analysis) {
  DICT_EACH(const struct process, process, analysis->processes)
    if (process_counts(analysis, process) && has_crashed(process))
      return process;
  return NULL;
}

/* An estimate of v from samples of weight w has a variance of at most v * w. If nothing has
 * changed, the best guess at v leans to the side with the lighter samples; hence the crosswise sum.
 */
static double sampling_noise(const struct diff *diff, const struct row *row, enum figure_id id) {
  double variance = 0, heaviest = 0, lost = 0;
  for (int side = 0; side < SIDES; side++) {
    double weight = side_sample_weight(&diff->sides[side], id);
    variance += weight * (double)row->values[!side][id];
    heaviest = fmax(heaviest, weight);
    if (id == SCOPES_CPU || (row->section == SECTION_CPU && row->role == ROW_PLAIN))
      lost = fmax(lost, (double)diff->sides[side].analysis->sampled.lost_ns);
  }
  /* CPU time is never exact, though a side that has no sample at all has no weight. */
  if (id == SCOPES_CPU || row->section == SECTION_CPU)
    variance = fmax(variance, heaviest * (double)(row->values[OLD][id] + row->values[NEW][id]));
  return fmax(STANDARD_ERRORS * sqrt(variance), LEAST_SAMPLES * heaviest) + lost;
}

static uint64_t noise_of(const struct diff *diff, const struct row *row, enum figure_id id,
                         enum cell_type type) {
  if (figures[id].least_runs)
    return (uint64_t)fmax((double)diff->options.least_percentile,
                          HISTOGRAM_ERROR * (double)row->values[OLD][id]);
  return (uint64_t)fmax((double)diff->options.least[type], sampling_noise(diff, row, id));
}

static bool fails_gate(const struct diff *diff, const struct row *row, enum figure_id id) {
  /* It may be a temporary file under a new name. The sum of such files answers for it. */
  if (row->section == SECTION_FILES && !row->is_in[OLD] && diff->rows.has_unmatched_files &&
      !diff->options.names)
    return false;
  long double before = row->values[OLD][id], after = row->values[NEW][id];
  return diff->options.is_gate && 100 * (after - before) > diff->options.limit * before;
}

static bool has_enough_runs(struct diff *diff, const struct row *row, enum figure_id id) {
  bool few[SIDES];
  for (int side = 0; side < SIDES; side++)
    few[side] = row->values[side][SCOPES_COUNT] < figures[id].least_runs;
  if (few[OLD] || few[NEW])
    refuse(diff,
           (struct refusal){id, few[OLD] && few[NEW] ? SIDES : few[NEW], .why = "too few runs"},
           row);
  return !few[OLD] && !few[NEW];
}

static void compare_figure(struct diff *diff, enum figure_id id, const char *no_names[SIDES]) {
  enum cell_type type = figure_column(id)->type;
  size_t first = diff->change_count;
  double sums[SIDES] = {0}, largest = 0;
  DICT_EACH(const struct row, row, diff->rows.all) {
    if (!has_figure(row, id) || !is_chosen(diff, row))
      continue;
    struct doubt doubts[SIDES];
    for (int side = 0; side < SIDES; side++)
      doubts[side] = doubt_of_row(diff, row, id, side, no_names[side]);
    /* A scope that only one side has, and without this figure, has nothing to compare. */
    if (row->is_in[OLD] != row->is_in[NEW] && row->unknown[row->is_in[NEW]] & 1u << id &&
        row->values[row->is_in[NEW]][SCOPES_COUNT])
      doubts[row->is_in[OLD]] = doubts[row->is_in[NEW]];
    if (is_refused(diff, id, doubts, row) || !has_enough_runs(diff, row, id))
      continue;
    diff->compared |= 1u << id;
    uint64_t old = row->values[OLD][id], new = row->values[NEW][id];
    for (int side = 0; side < SIDES; side++) {
      sums[side] += row->role == ROW_PLAIN ? (double)row->values[side][id] : 0;
      largest = fmax(largest, fmax(sums[side], (double)row->values[side][id]));
    }
    uint64_t size = new > old ? new - old : old - new, noise = noise_of(diff, row, id, type);
    if (row->role == ROW_SUM && size < noise && size >= noise / 2 &&
        size >= diff->options.least[type])
      diff->unsure[id] = (struct change){.row = row, .figure = id, .noise = noise};
    if (!size || size < noise)
      continue;
    struct change change = {row, id, noise, (double)size, fails_gate(diff, row, id)};
    GROWN(diff->changes, diff->change_capacity, diff->change_count) = change;
    diff->change_count++;
    diff->over_count += change.is_over;
  }
  for (size_t i = first; i < diff->change_count; i++)
    diff->changes[i].share /= largest;
}

static int by_share(const void *left, const void *right) {
  const struct change *a = left, *b = right;
  return ORDER(b->share, a->share) ?: ORDER(a->figure, b->figure) ?: ORDER(dict_index(a->row), dict_index(b->row));
}

void diff_compare(struct diff *diff) {
  rows_join(&diff->rows, diff->sides);
  const char *no_names[] = {why_no_names(diff, OLD), why_no_names(diff, NEW)};
  bool rules_differ = strcmp(diff->sides[OLD].analysis->covered.rules ?: "",
                             diff->sides[NEW].analysis->covered.rules ?: "");
  for (int id = 0; id < FIGURES; id++) {
    struct doubt doubts[] = {diff->sides[OLD].doubts[id], diff->sides[NEW].doubts[id]};
    for (int side = 0; side < SIDES; side++)
      if (rules_differ && figures[id].section == SECTION_SCOPES && !doubts[side].why &&
          diff->sides[side].analysis->covered.rules)
        doubts[side] = (struct doubt){"the two were recorded with different rules", true};
    if (diff->options.chosen & 1u << id && !is_refused(diff, id, doubts, NULL))
      compare_figure(diff, id, no_names);
  }
  if (diff->change_count)
    qsort(diff->changes, diff->change_count, sizeof *diff->changes, by_share);
  diff->unmatched_name = first_unmatched_name(diff);
  diff->crashed =
      first_crashed(diff->sides[OLD].analysis) ? NULL : first_crashed(diff->sides[NEW].analysis);
  if (diff->unmatched_name.length || diff->crashed)
    diff->gate = GATE_UNKNOWN;
  if (diff->over_count)
    diff->gate = GATE_GREW;
}

void diff_free(struct diff *diff) {
  for (int side = 0; side < SIDES; side++)
    report_free(&diff->sides[side].report);
  rows_free(&diff->rows);
  dict_free(&diff->refusals);
  free(diff->changes);
}
