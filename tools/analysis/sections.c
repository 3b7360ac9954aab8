/* The sections of a report: each one's columns, and how its rows come from the analysis. */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/base/values.h"
#include "common/format/environment.h"
#include "tools/analysis/blocked.h"
#include "tools/analysis/details.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/logs.h"
#include "tools/analysis/sections.h"
#include "tools/analysis/slowest.h"

bool records_libc_calls(const struct analysis *analysis) {
  for (size_t i = 0; i < ctfread_class_count(analysis->reader); i++) {
    const char *name = ctfread_class_name(ctfread_class_at(analysis->reader, i));
    if (starts_with(name, "libc_") && !starts_with(name, "libc_func:"))
      return true;
  }
  return false;
}

/* Processes */

static const struct column process_columns[] = {
    {"time_ns", "time", CELL_TIME, IN_TEXT},
    {"start_ns", "start", CELL_TIME, IN_PAGE},
    {"user_ns", "user", CELL_TIME, IN_TEXT_IF_KNOWN},
    {"system_ns", "system", CELL_TIME, IN_TEXT_IF_KNOWN},
    {"minor_faults", "minor faults", CELL_COUNT, IN_PAGE},
    {"major_faults", "major faults", CELL_COUNT, IN_PAGE},
    {"peak_resident_bytes", "max RSS", CELL_BYTES, IN_TEXT_IF_KNOWN},
    {"usage_from_ns", "usage from", CELL_TIME, IN_JSON_ONLY},
    {"usage_until_ns", "usage until", CELL_TIME, IN_JSON_ONLY},
    {"allocations", "allocs", CELL_COUNT, IN_PAGE},
    {"peak_bytes", "peak", CELL_BYTES, IN_TEXT},
    {"pid", "pid", CELL_ID, IN_TEXT},
    {"parent_pid", "parent", CELL_ID, IN_PAGE},
    {"status", "status", CELL_TEXT, IN_TEXT},
    {"exit_code", "exit code", CELL_ID, IN_JSON_ONLY},
    {"signal", "signal", CELL_ID, IN_JSON_ONLY},
    {"name", "name", CELL_TEXT, IN_JSON_ONLY},
    {"command", "command", CELL_TEXT, IN_TEXT},
    {"crashed_in", "crashed in", CELL_STACK, IN_PAGE},
    {"open_scopes", "open scopes", CELL_TABLE, IN_PAGE},
    {0},
};

static bool is_running(const struct process *process) {
  if (process->end || process->is_gone || process->in_exec || !process->image)
    return false;
  const struct ctfread_trace *trace = process->image->trace;
  return (process->was_running || ctfread_trace_flags(trace) & CTFREAD_LIVE) &&
         !ctfread_trace_env(trace, ENV_END_CAUSE);
}

static const char *status_of(struct analysis *analysis, const struct process *process) {
  if (is_running(process))
    return "running";
  if (process->end != END_KILLED)
    return process->end ? analysis_text(analysis, "exit %d", process->end_code) : "unknown";
  char name[16];
  signal_name(process->end_code, name);
  return analysis_text(analysis, "%s", name);
}

static void fill_processes(struct analysis *analysis, struct table *table) {
  bool has_calls = records_libc_calls(analysis);
  DICT_EACH(const struct process, process, analysis->processes) {
    if (!process_counts(analysis, process))
      continue;
    int64_t start =
        process->start_ns > analysis->origin_ns ? process->start_ns : analysis->origin_ns;
    const struct process_usage *usage = &process->usage;
    const struct resources *used = &usage->sum;
    bool is_unread = !usage->is_known, lacks_heap = process->heap_is_unseen || !has_calls;
    ADD_ROW(table, number_cell(process->end_ns > start ? process->end_ns - start : 0),
            number_cell(start - analysis->origin_ns), number_unless(is_unread, used->user_ns),
            number_unless(is_unread, used->system_ns), number_unless(is_unread, used->minor_faults),
            number_unless(is_unread, used->major_faults),
            number_unless(is_unread || !used->peak_resident_bytes, used->peak_resident_bytes),
            number_unless(is_unread, time_between(analysis->origin_ns, usage->from_ns)),
            number_unless(is_unread, time_between(analysis->origin_ns, usage->until_ns)),
            number_unless(lacks_heap, process->allocations),
            number_unless(lacks_heap || process->lacks_peak, process->peak_bytes),
            id_cell(process->pid), id_cell(process->parent_pid),
            text_cell(status_of(analysis, process)),
            id_cell(process->end == END_EXITED ? process->end_code : -1),
            id_cell(process->end == END_KILLED ? process->end_code : -1), text_cell(process->name),
            text_cell(process_command(process)), stack_cell(process->crashed_in),
            table_cell(crash_scopes(analysis, process)));
    table_tag(table, process);
  }
}

/* Files */

static const struct column file_columns[] = {
    {"time_ns", "time", CELL_TIME, IN_TEXT},
    {"calls", "calls", CELL_COUNT, IN_TEXT},
    {"opens", "opens", CELL_COUNT, IN_TEXT},
    {"bytes_read", "read", CELL_BYTES, IN_TEXT},
    {"bytes_written", "written", CELL_BYTES, IN_TEXT},
    {"errors", "errors", CELL_COUNT, IN_TEXT},
    {"p50_ns", "p50", CELL_TIME, IN_TEXT_IF_WIDE},
    {"p99_ns", "p99", CELL_TIME, IN_TEXT_IF_WIDE},
    {"max_ns", "max", CELL_TIME, IN_PAGE},
    {"latency_ns", "latency", CELL_TIME, IN_PAGE},
    {"last_error", "last error", CELL_TEXT, IN_PAGE},
    {"kind", "kind", CELL_TEXT, IN_JSON_ONLY},
    {"path", "path", CELL_TEXT, IN_TEXT},
    {"opened_by", "first opened by", CELL_STACK, IN_PAGE},
    {0},
};

static void fill_files(struct analysis *analysis, struct table *table) {
  DICT_EACH(struct file, file, analysis->files) {
    if (!file->calls && !file->opens && !file->time_ns)
      continue;
    const char *error =
        file->errors ? analysis_text(analysis, "%s", strerror(file->last_error)) : NULL;
    struct histogram *durations = &file->durations;
    bool lacks = !durations->count || file->lacks_percentiles;
    ADD_ROW(table, number_cell(file->time_ns), number_cell(file->calls), number_cell(file->opens),
            number_cell(file->bytes_read), number_cell(file->bytes_written),
            number_cell(file->errors), number_unless(lacks, histogram_percentile(durations, 50)),
            number_unless(lacks, histogram_percentile(durations, 99)),
            number_unless(lacks, durations->max), latency_cell(file), text_cell(error),
            text_cell(file->kind), text_cell(dict_key(file)), stack_cell(file->opened_by));
    table_tag(table, file);
  }
}

/* Memory */

/* clang-format off */
#define SITE_COLUMNS(memory, leaks)                                                                \
  {"bytes", "bytes", CELL_BYTES, memory},                                                          \
  {"allocations", "allocs", CELL_COUNT, memory},                                                   \
  {"peak_bytes", "at peak", CELL_BYTES, memory},                                                   \
  {"short_lived", "short-lived", CELL_COUNT, memory},                                              \
  {"leaked_bytes", "leaked", CELL_BYTES, IN_TEXT},                                                 \
  {"leaked", "blocks", CELL_COUNT, leaks},                                                         \
  {"samples", "samples", CELL_COUNT, IN_JSON_ONLY},                                                \
  PLACE_COLUMNS
#define PLACE_COLUMNS                                                                              \
  {"program", "program", CELL_TEXT, IN_TEXT_IF_SEVERAL},                                           \
  {"function", "function", CELL_TEXT, IN_JSON_ONLY},                                               \
  {"file", "file", CELL_TEXT, IN_JSON_ONLY},                                                       \
  {"line", "line", CELL_ID, IN_JSON_ONLY},                                                         \
  {"stack", "call site < callers", CELL_STACK, IN_TEXT},                              \
  {0}
/* clang-format on */

static const struct column memory_columns[] = {SITE_COLUMNS(IN_TEXT, IN_JSON_ONLY)};
static const struct column leak_columns[] = {SITE_COLUMNS(IN_JSON_ONLY, IN_TEXT)};

static const struct column mapping_columns[] = {
    {"bytes", "bytes", CELL_BYTES, IN_TEXT},
    {"mappings", "mappings", CELL_COUNT, IN_TEXT},
    {"peak_bytes", "at peak", CELL_BYTES, IN_TEXT},
    {"leaked_bytes", "left mapped", CELL_BYTES, IN_TEXT},
    PLACE_COLUMNS,
};

struct site {
  struct heap_use sum; /* Its stack is the heaviest one. */
  uint64_t heaviest;
  const struct frame *frame;
};

static struct site *site_of(struct analysis *analysis, struct dict *sites,
                            const struct stack *stack) {
  size_t place;
  struct site_key key = site_key(analysis, stack);
  struct site *site = dict_get(sites, &key, sizeof key, sizeof *site, NULL);
  site->frame = stack ? stack_site(analysis, stack, &place) : NULL;
  return site;
}

#define PLACE_CELLS(stack, frame)                                       \
  text_cell((stack) ? (stack)->program : NULL),                         \
      text_cell((frame) ? frame_label(analysis, frame) : "(no stack)"), \
      text_cell((frame) ? (frame)->file : NULL),                        \
      id_cell((frame) && (frame)->file ? (frame)->line : -1LL), stack_cell(stack)

static void add_site(struct analysis *analysis, struct table *table, const struct site *site) {
  const struct heap_use *sum = &site->sum;
  const struct covered *covered = &analysis->covered;
  if (table->columns == mapping_columns) {
    ADD_ROW(table, number_cell(sum->bytes), number_cell(sum->allocations),
            number_unless(covered->lacks_mapped_peak, sum->peak_bytes),
            number_unless(covered->lacks_mapped_leaks, sum->leaked_bytes),
            PLACE_CELLS(sum->stack, site->frame));
    return;
  }
  /* A row of the leaks has only blocks that are known to have leaked. */
  bool is_leak = table->columns == leak_columns,
       lacks_leaks = leak_sum_is_unknown(analysis) && !is_leak;
  ADD_ROW(table, number_cell(sum->bytes), number_cell(sum->allocations),
          number_unless(covered->lacks_peak, sum->peak_bytes),
          number_unless(short_lives_are_unknown(analysis), sum->short_lived),
          number_unless(lacks_leaks, sum->leaked_bytes), number_unless(lacks_leaks, sum->leaked),
          number_unless(!analysis->memory.distance, is_leak ? sum->leaked_samples : sum->samples),
          PLACE_CELLS(sum->stack, site->frame));
}

static void fill_sites(struct analysis *analysis, struct table *table) {
  bool leaks = table->columns == leak_columns;
  const struct memory *memory =
      table->columns == mapping_columns ? &analysis->mapped : &analysis->memory;
  struct dict sites = {0};
  for (size_t i = 0; i < memory->use_count; i++) {
    const struct heap_use *use = &memory->uses[i];
    if (leaks ? !use->leaked : !use->allocations && !use->peak_bytes)
      continue;
    struct site *site = site_of(analysis, &sites, use->stack);
    add_use(&site->sum, use);
    uint64_t weight = leaks ? use->leaked_bytes : use->bytes;
    if (weight > site->heaviest || !site->sum.stack) {
      site->heaviest = weight;
      site->sum.stack = use->stack;
    }
  }
  for (size_t i = 0; i < sites.count; i++)
    add_site(analysis, table, sites.records[i]);
  dict_free(&sites);
}

/* Descriptors left open */

static const struct column descriptor_columns[] = {
    {"count", "count", CELL_COUNT, IN_TEXT},
    {"fd", "fd", CELL_ID, IN_TEXT},
    {"pid", "pid", CELL_ID, IN_TEXT_IF_SEVERAL},
    {"program", "program", CELL_TEXT, IN_TEXT_IF_SEVERAL},
    {"path", "path", CELL_TEXT, IN_TEXT},
    {"function", "function", CELL_TEXT, IN_JSON_ONLY},
    {"file", "file", CELL_TEXT, IN_JSON_ONLY},
    {"line", "line", CELL_ID, IN_JSON_ONLY},
    {"stack", "opened by", CELL_STACK, IN_TEXT_IF_KNOWN},
    {0},
};

/* One line may have opened a file with a stack, and again without. */
static void sum_left_open_by_site(struct analysis *analysis, struct dict *sums) {
  struct dict sites = {0};
  DICT_EACH(const struct left_open, part, analysis->left_open) {
    const void *key[] = {part->process, part->file, site_of(analysis, &sites, part->opened_by)};
    struct left_open *sum = dict_get(sums, key, sizeof key, sizeof *sum, NULL);
    if (!sum->count) {
      *sum = *part;
      continue;
    }
    sum->count += part->count;
    if (part->lowest_fd < sum->lowest_fd)
      sum->lowest_fd = part->lowest_fd;
    if (part->opened_by && part->opened_by->depth > sum->opened_by->depth)
      sum->opened_by = part->opened_by;
  }
  dict_free(&sites);
}

static void fill_descriptors(struct analysis *analysis, struct table *table) {
  struct dict sums = {0};
  sum_left_open_by_site(analysis, &sums);
  DICT_EACH(const struct left_open, sum, sums) {
    size_t place;
    const struct frame *frame =
        sum->opened_by ? stack_site(analysis, sum->opened_by, &place) : NULL;
    const char *file = frame ? frame->file : NULL;
    ADD_ROW(table, number_cell(sum->count), number_cell(sum->lowest_fd), id_cell(sum->process->pid),
            text_cell(sum->process->name), text_cell(dict_key(sum->file)),
            text_cell(frame ? frame_label(analysis, frame) : NULL), text_cell(file),
            id_cell(file ? frame->line : -1LL), stack_cell(sum->opened_by));
    table_tag(table, sum->process);
  }
  dict_free(&sums);
}

/* Waits */

static const struct column waiter_columns[] = {
    [WAITER_THREAD] = {"thread", "thread", CELL_TEXT, IN_TEXT},
    [WAITER_TID] = {"tid", "tid", CELL_ID, IN_TEXT},
    [WAITER_WAITS] = {"waits", "waits", CELL_COUNT, IN_TEXT},
    [WAITER_TIME] = {"wait_ns", "time", CELL_TIME, IN_TEXT},
    [WAITER_FUNCTION] = {"function", "function", CELL_TEXT, IN_JSON_ONLY},
    [WAITER_STACK] = {"stack", "in", CELL_STACK, IN_TEXT},
    {0},
};

static const struct column lock_columns[] = {
    {"wait_ns", "time", CELL_TIME, IN_TEXT},
    {"waits", "waits", CELL_COUNT, IN_TEXT},
    {"max_ns", "max", CELL_TIME, IN_TEXT},
    {"pid", "pid", CELL_ID, IN_TEXT_IF_SEVERAL},
    {"kind", "kind", CELL_TEXT, IN_TEXT},
    {"name", "name", CELL_TEXT, IN_TEXT},
    {"address", "address", CELL_TEXT, IN_JSON_ONLY},
    {"waiters", "who waited", CELL_TABLE, IN_TEXT},
    {"allocated_by", "allocated by", CELL_STACK, IN_PAGE},
    {0},
};

static struct table *waiters_of(struct analysis *analysis, const struct lock *lock) {
  struct table *table = table_new(waiter_columns);
  for (const struct waiter *waiter = lock->waiters; waiter; waiter = waiter->next) {
    size_t place;
    const struct stack *stack = waiter->stack;
    ADD_ROW(table, text_cell(waiter->thread ? waiter->thread->name : "(other threads)"),
            id_cell(waiter->thread ? waiter->thread->tid : -1), number_cell(waiter->sum.waits),
            number_cell(waiter->sum.wait_ns),
            text_cell(stack ? frame_label(analysis, stack_site(analysis, stack, &place)) : NULL),
            stack_cell(stack));
    table_tag(table, waiter);
  }
  table_sort(table, WAITER_TIME);
  return table;
}

static void fill_waits(struct analysis *analysis, struct table *table, bool idle) {
  DICT_EACH(const struct lock, lock, analysis->locks) {
    if (lock->idle != idle || !lock->sum.waits)
      continue;
    const char *address =
        lock->address ? analysis_text(analysis, "0x%" PRIx64, lock->address) : NULL;
    ADD_ROW(table, number_cell(lock->sum.wait_ns), number_cell(lock->sum.waits),
            number_cell(lock->sum.max_ns), id_cell(lock->process->pid), text_cell(lock->kind),
            text_cell(lock->name), text_cell(address), table_cell(waiters_of(analysis, lock)),
            stack_cell(lock->allocated_by));
    table_tag(table, lock);
  }
}

static void fill_locks(struct analysis *analysis, struct table *table) {
  fill_waits(analysis, table, false);
}

static void fill_idle(struct analysis *analysis, struct table *table) {
  fill_waits(analysis, table, true);
}

/* Scopes and events */

static const struct column scope_columns[] = {
    {"total_ns", "total", CELL_TIME, IN_TEXT},
    {"self_ns", "self", CELL_TIME, IN_TEXT},
    {"cpu_ns", "cpu", CELL_TIME, IN_TEXT_IF_KNOWN},
    {"count", "count", CELL_COUNT, IN_TEXT},
    {"p50_ns", "p50", CELL_TIME, IN_TEXT},
    {"p99_ns", "p99", CELL_TIME, IN_TEXT},
    {"max_ns", "max", CELL_TIME, IN_TEXT},
    {"unfinished", "unfinished", CELL_COUNT, IN_PAGE},
    {"kind", "kind", CELL_TEXT, IN_JSON_ONLY},
    {"name", "name", CELL_TEXT, IN_TEXT},
    {"group", "group", CELL_TEXT, IN_TEXT_IF_KNOWN},
    {0},
};

static void fill_scopes(struct analysis *analysis, struct table *table) {
  const struct details *details = analysis->details;
  DICT_EACH(struct scope, scope,
            details && details->options.by ? details->groups : analysis->scopes) {
    struct histogram *durations = &scope->durations;
    if (!durations->count && !scope->unfinished)
      continue;
    ADD_ROW(table, number_cell(scope->total_ns),
            number_unless(scope->lacks_self || !scope_has_self(scope), scope->self_ns),
            scope_cpu_cell(analysis, scope), number_cell(durations->count),
            number_cell(histogram_percentile(durations, 50)),
            number_cell(histogram_percentile(durations, 99)), number_cell(durations->max),
            number_cell(scope->unfinished), text_cell(category_names[scope_category(scope)]),
            text_cell(scope->name), text_cell(scope->group));
    table_tag(table, scope);
  }
}

static const struct column event_columns[] = {
    {"count", "count", CELL_COUNT, IN_TEXT},
    {"time_ns", "time", CELL_TIME, IN_TEXT},
    {"errors", "errors", CELL_COUNT, IN_TEXT},
    {"name", "name", CELL_TEXT, IN_TEXT},
    {0},
};

static void fill_events(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct tally, tally, analysis->tallies) {
    if (!tally->count)
      continue;
    ADD_ROW(table, number_cell(tally->count), number_cell(tally->time_ns),
            number_cell(tally->errors), text_cell(dict_key(tally)));
    table_tag(table, tally);
  }
}

/* clang-format off */
const struct section sections[SECTIONS] = {
  {"deadlocks", "deadlock", "Deadlocks", deadlock_columns, "wait_ns", fill_deadlocks},
  {"blocked", "hangs|open", "Calls in progress at the end", blocked_columns, "wait_ns",
   fill_blocked},
  {"processes", "process|procs", "Processes", process_columns, "time_ns", fill_processes},
  {"cpu", "samples|profile", "CPU", cpu_columns, "self_ns", fill_cpu},
  {"threads", "thread", "Threads", thread_columns, "running_ns", fill_threads},
  {"files", "file|sockets|io", "Files and sockets", file_columns, "time_ns", fill_files},
  {"peers", "peer|servers|upstreams|latency", "Latency of peers", peer_columns, "latency_ns",
   fill_peers},
  {"clients", "client|hosts", "Clients by host", client_columns, "time_ns", fill_clients},
  {"failures", "failed|errors", "Failed calls", failure_columns, "count", fill_failures},
  {"descriptors", "descriptor|fds", "Descriptors left open", descriptor_columns, "count",
   fill_descriptors},
  {"memory", "mem|heap|allocations", "Memory", memory_columns, "bytes", fill_sites},
  {"leaks", "leak|leaked", "Never freed", leak_columns, "leaked_bytes", fill_sites},
  {"mappings", "mapping|mmap|mapped", "Anonymous mappings", mapping_columns, "bytes", fill_sites},
  {"locks", "lock|contention", "Lock contention", lock_columns, "wait_ns", fill_locks},
  {"idle", "sleeps", "Idle waits", lock_columns, "wait_ns", fill_idle},
  {"scopes", "scope|functions", "Scopes and functions", scope_columns, "total_ns", fill_scopes},
  {"slowest", "slow|runs", "Slowest runs", slowest_columns, "duration_ns", fill_slowest},
  {"counters", "counter", "Counters", counter_columns, "samples", fill_counters},
  {"logs", "log|messages", "Log lines", log_columns, "severity", fill_logs},
  {"events", "event|calls", "Events", event_columns, "count", fill_events},
};
/* clang-format on */

static void sum_up(struct report *report) {
  struct analysis *analysis = report->analysis;
  for (size_t i = 0; i < analysis->memory.use_count; i++)
    add_use(&report->heap, &analysis->memory.uses[i]);
  DICT_EACH(const struct process, process, analysis->processes) {
    if (process_counts(analysis, process) && !report->processes++)
      report->title = process_command(process);
  }
}

void report_build(struct report *report, struct analysis *analysis, unsigned wanted,
                  const char *sort_by) {
  *report = (struct report){analysis, .chosen = wanted, .title = "(no process)"};
  sum_up(report);
  for (int i = 0; i < SECTIONS; i++) {
    if (wanted && !(wanted & 1u << i))
      continue;
    struct table *table = report->tables[i] = table_new(sections[i].columns);
    sections[i].fill(analysis, table);
    table_sort(table, column_named(table->columns, sections[i].rank_by));
    int column = sort_by ? column_named(table->columns, sort_by) : -1;
    if (column >= 0)
      table_sort(table, column);
  }
}

void report_free(struct report *report) {
  for (int i = 0; i < SECTIONS; i++)
    table_free(report->tables[i]);
}
