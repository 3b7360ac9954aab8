/* The table of figures, and what a trace's settings and gaps leave known of each. */
#include "tools/diff/figures.h"

#include "tools/analysis/analysis.h"
#include "tools/analysis/gap.h"

const struct figure figures[FIGURES] = {
    [SCOPES_TOTAL] = {"scopes.total_ns", SECTION_SCOPES, false, 0},
    [SCOPES_SELF] = {"scopes.self_ns", SECTION_SCOPES, false, 0},
    [SCOPES_CPU] = {"scopes.cpu_ns", SECTION_SCOPES, false, 0},
    [SCOPES_COUNT] = {"scopes.count", SECTION_SCOPES, false, 0},
    [SCOPES_P50] = {"scopes.p50_ns", SECTION_SCOPES, false, 10},
    [SCOPES_P99] = {"scopes.p99_ns", SECTION_SCOPES, false, 500},
    [CPU_SELF] = {"cpu.self_ns", SECTION_CPU, true, 0},
    [CPU_TOTAL] = {"cpu.total_ns", SECTION_CPU, false, 0},
    [MEMORY_BYTES] = {"memory.bytes", SECTION_MEMORY, true, 0},
    [MEMORY_ALLOCATIONS] = {"memory.allocations", SECTION_MEMORY, true, 0},
    [MEMORY_PEAK] = {"memory.peak_bytes", SECTION_MEMORY, true, 0},
    [LEAKS_BYTES] = {"leaks.leaked_bytes", SECTION_LEAKS, true, 0},
    [LEAKS_BLOCKS] = {"leaks.leaked", SECTION_LEAKS, true, 0},
    [FILES_TIME] = {"files.time_ns", SECTION_FILES, true, 0},
    [FILES_READ] = {"files.bytes_read", SECTION_FILES, true, 0},
    [FILES_WRITTEN] = {"files.bytes_written", SECTION_FILES, true, 0},
    [FILES_CALLS] = {"files.calls", SECTION_FILES, true, 0},
    [FILES_ERRORS] = {"files.errors", SECTION_FILES, true, 0},
    [LOCKS_WAIT] = {"locks.wait_ns", SECTION_LOCKS, true, 0},
};

int figure_column_index(enum figure_id id) {
  return column_named(sections[figures[id].section].columns, strchr(figures[id].name, '.') + 1);
}

const struct column *figure_column(enum figure_id id) {
  return &sections[figures[id].section].columns[figure_column_index(id)];
}

static void take_step(struct observer *self, const struct step *step) {
  struct side *side = (struct side *)self;
  side->has_functions |= step->category == CATEGORY_FUNCTION;
  side->has_libc_calls |= step->category >= CATEGORY_FILE && step->category <= CATEGORY_MEMORY;
}

static void take_sample(struct observer *self, const struct cpu_sample *sample) {
  ((struct side *)self)->sampled_squares += (double)sample->cpu_ns * (double)sample->cpu_ns;
}

void side_start(struct side *side, const char *path, struct analysis *analysis) {
  *side = (struct side){{take_step, .sample = take_sample}, path, .analysis = analysis};
  analysis_observe(analysis, &side->observer);
}

static bool is_of_cpu(enum figure_id id) {
  return id == SCOPES_CPU || figures[id].section == SECTION_CPU;
}

static bool is_of_heap(enum figure_id id) {
  return figures[id].section == SECTION_MEMORY || figures[id].section == SECTION_LEAKS;
}

double side_sample_weight(const struct side *side, enum figure_id id) {
  const struct analysis *analysis = side->analysis;
  if (is_of_cpu(id) && analysis->sampled.cpu_ns)
    return side->sampled_squares / (double)analysis->sampled.cpu_ns;
  return is_of_heap(id) ? analysis->memory.distance : 0;
}

/* What the window lacks, in the processes that count. */
struct lacking {
  bool has_loss, rules_changed;
  unsigned by_rules;
};

static void add_gaps(struct lacking *lacking, const struct analysis *analysis,
                     const struct coverage *coverage) {
  const struct gap *first_rules = NULL;
  for (size_t i = 0; i < coverage->gap_count; i++) {
    const struct gap *gap = &coverage->gaps[i];
    if (gap->begin_ns >= analysis->options.end_ns)
      break;
    if (gap->lacks == LACKS_SCOPES) { /* The moment at which rules were set. */
      first_rules = first_rules ?: gap;
      lacking->rules_changed |= gap->begin_ns != first_rules->begin_ns;
    } else if (gap->end_ns >= analysis->options.begin_ns && gap->lacks & LACKS_EVENTS) {
      if (gap->lacks == LACKS_CALLS)
        lacking->has_loss = true;
      else
        lacking->by_rules |= gap->lacks;
    }
  }
}

static struct lacking lacking_of(const struct analysis *analysis) {
  struct lacking lacking = {.has_loss =
                                analysis->covered.lacks_processes && !analysis->options.processes};
  DICT_EACH(const struct coverage, coverage, analysis->coverages) {
    const struct image *image = known_image(analysis, coverage->trace);
    if (image ? image->selected : !analysis->options.processes)
      add_gaps(&lacking, analysis, coverage);
  }
  return lacking;
}

#define LOST(why) ((struct doubt){why, true})
#define NOT_RECORDED(why) ((struct doubt){why, false})
#define KNOWN ((struct doubt){0})
#define MISSING "events are missing; `ctftrace report` says since when none is"
#define LEFT_OUT "rules left out the calls"

static struct doubt doubt_of_cpu(const struct analysis *analysis) {
  if (!analysis->has_sampling)
    return NOT_RECORDED("no samples; record with --cpu");
  return analysis->lacks_cpu_samples ? LOST("samples are missing for a part of the time") : KNOWN;
}

static struct doubt doubt_of_heap(const struct analysis *analysis, struct lacking lacking,
                                  enum figure_id id) {
  const struct memory *memory = &analysis->memory;
  bool is_leak = figures[id].section == SECTION_LEAKS;
  if (memory->unseen_in)
    return NOT_RECORDED("the program's allocator is out of reach");
  /* One sample of a small block stands for so many that no bound on the error is of use. */
  if (memory->distance && figure_column(id)->type == CELL_COUNT)
    return NOT_RECORDED("a sampled heap is compared in bytes only");
  if (is_leak && !leak_sum_is_unknown(analysis))
    return KNOWN;
  if (lacking.by_rules & (is_leak || id == MEMORY_PEAK ? LACKS_HEAP : LACKS_ALLOCATIONS))
    return NOT_RECORDED(LEFT_OUT);
  if (is_leak && memory->killed)
    return LOST("a process was killed with blocks in use");
  if (is_leak || (id == MEMORY_PEAK && analysis->covered.lacks_peak))
    return LOST("allocations or frees are missing");
  return lacking.has_loss ? LOST(MISSING) : KNOWN;
}

/* Instrumented functions count as events of libc, but need no preload library. */
static bool was_preloaded(const struct side *side) {
  return side->has_libc_calls || side->report.heap.allocations || side->analysis->memory.distance ||
         (side->analysis->libc_events && !side->has_functions);
}

static struct doubt doubt_of(const struct side *side, struct lacking lacking, enum figure_id id) {
  const struct analysis *analysis = side->analysis;
  enum section_id section = figures[id].section;
  if (analysis->damaged)
    return LOST("the trace is damaged");
  if (!analysis->events && !analysis->sampled.cpu_ns && !analysis->memory.distance)
    return LOST("there are no events");
  if (is_of_cpu(id) && (section == SECTION_CPU || doubt_of_cpu(analysis).why))
    return doubt_of_cpu(analysis);
  if (lacking.by_rules && lacking.rules_changed)
    return LOST("the rules changed during the recording");
  /* The runs that a wrapped ring still holds are a fair choice. Those that survive drops are not.
   */
  if (section == SECTION_SCOPES)
    return lacking.has_loss && (!figures[id].least_runs || analysis->discarded) ? LOST(MISSING)
                                                                                : KNOWN;
  if (!was_preloaded(side))
    return NOT_RECORDED("no calls of libc; `ctftrace record` adds them");
  if (is_of_heap(id))
    return doubt_of_heap(analysis, lacking, id);
  if (lacking.by_rules & LACKS_WAITS)
    return NOT_RECORDED(LEFT_OUT);
  return lacking.has_loss ? LOST(MISSING) : KNOWN;
}

void side_finish(struct side *side) {
  struct lacking lacking = lacking_of(side->analysis);
  unsigned wanted = 0;
  for (int id = 0; id < FIGURES; id++)
    wanted |= 1u << figures[id].section;
  report_build(&side->report, side->analysis, wanted, NULL);
  for (int id = 0; id < FIGURES; id++)
    side->doubts[id] = doubt_of(side, lacking, id);
}
