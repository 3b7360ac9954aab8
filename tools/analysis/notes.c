/* The notes under a report: what makes a figure inexact, and what the trace could not show. */
#include "tools/analysis/handlers.h"
#include "tools/analysis/sections.h"
#include "tools/util/amounts.h"

enum { BINARIES_NAMED = 4 };

static void add(struct report *report, enum note_kind kind, const char *text) {
  if (report->note_count < NOTES_MAX)
    report->notes[report->note_count++] = (struct note){text, kind};
}

#define DOUBT(...) add(report, NOTE_INEXACT, analysis_text(report->analysis, __VA_ARGS__))
#define REMARK(...) add(report, NOTE_UNSEEN, analysis_text(report->analysis, __VA_ARGS__))
#define NO_NAMES(...) add(report, NOTE_NO_NAMES, analysis_text(report->analysis, __VA_ARGS__))

static void note_losses(struct report *report) {
  const struct analysis *analysis = report->analysis;
  if (analysis->discarded)
    DOUBT("The tracer lost %s: counts are too low. Record with a larger "
          "--buffer or --wait forever.",
          as_count(analysis->discarded, "event", "s").text);
  if (analysis->lost_packets)
    DOUBT("The trace has lost %s: counts are too low.",
          as_count(analysis->lost_packets, "packet", "s").text);
  if (wrapped_streams(&analysis->gaps))
    DOUBT("The oldest events of %s are gone, as a ring wrapped, a size cap was reached or the "
          "trace was cut: the figures cover only what is left.",
          as_count(wrapped_streams(&analysis->gaps), "stream", "s").text);
  if (analysis->gaps.absent_events && !analysis->lost_packets)
    DOUBT("The trace lacks %s, from between its snapshots or cut out later: counts are too low.",
          as_count(analysis->gaps.absent_events, "event", "s").text);
  if (analysis->covered.jumps && !analysis->lost_packets)
    DOUBT("The trace lacks events from between its snapshots: counts are too low.");
  if (analysis->covered.rules && analysis->covered.lacks_events)
    DOUBT("Rules left events out of the recording (`%.80s`): counts may be too low.",
          analysis->covered.rules);
  size_t unfinished = traces_with(analysis->reader, CTFREAD_NO_END);
  if (unfinished)
    DOUBT("The end of %s never came: counts are too low.", as_count(unfinished, "trace", "s").text);
  if (traces_with(analysis->reader, CTFREAD_LIVE))
    REMARK("The recording is still going on, and its trace lacks the calls in progress. `ctftrace "
           "top` shows them, and deadlocks.");
  uint64_t waited_ns = ctfread_waited_ns(analysis->reader);
  if (waited_ns)
    REMARK("Threads waited %.6f s in all for the tracer's drain, and times include that. Record "
           "with a larger --buffer, or to a faster disk.",
           (double)waited_ns / 1e9);
  if (analysis->damaged)
    DOUBT("The trace is damaged, and what could not be read is left out. See `ctftrace check`.");
  if (analysis->options.filtered)
    DOUBT("Only the events that --events picks were read.");
}

static void note_allocators(struct report *report) {
  const struct memory *memory = &report->analysis->memory;
  if (memory->unseen_in)
    DOUBT("The heap of %.60s is not known: its allocator is linked into it, or comes before "
          "libctfpreload.so in LD_PRELOAD.",
          memory->unseen_in->name);
  if (memory->runtime_bytes)
    REMARK("Not leaked: the C and C++ libraries keep %.1f KiB for themselves.",
           memory->runtime_bytes / 1024.0);
}

static void note_memory(struct report *report) {
  const struct memory *memory = &report->analysis->memory;
  if (memory->missed_frees)
    DOUBT("The trace lacks the free of at least %s.",
          as_count(memory->missed_frees, "block", "s").text);
  const struct covered *covered = &report->analysis->covered;
  if (memory->distance && !report->heap.samples)
    DOUBT("The heap's figures are estimates, and 0 only says that no block was sampled, at one in "
          "%u bytes.",
          memory->distance);
  else if (memory->distance)
    DOUBT("The heap's figures are estimates from %s, one in %u bytes. A site with 400 samples is "
          "within 10%%, 19 times in 20.",
          as_count(report->heap.samples, "sample", "s").text, memory->distance);
  uint64_t samples_lost =
      memory->samples_lost > memory->holdings_lost ? memory->samples_lost : memory->holdings_lost;
  if (samples_lost)
    DOUBT("The buffer had no room to follow %s of the heap. Record with a longer distance, as in "
          "--heap sampled:4M.",
          as_count(samples_lost, "sample", "s").text);
  if (report->heap.allocations && (covered->lacks_peak || covered->lacks_leaks))
    DOUBT("Allocations or frees may be missing, so the heap's %s not known. A block is listed "
          "as never freed only if its free cannot be in a gap.",
          covered->lacks_leaks ? "peak and the sum of its leaks are" : "peak is");
  if (memory->missed_allocations)
    DOUBT("The trace lacks the allocation of %s that it frees: the heap was larger than shown.",
          as_count(memory->missed_allocations, "block", "s").text);
  if (memory->killed)
    DOUBT("The sum of the leaks is not known: %s died with blocks in use, which are listed as "
          "never freed.",
          as_count(memory->killed, "process", "es").text);
  if (memory->cut_short && report->heap.leaked)
    DOUBT("No exit was seen for %s: blocks that were still in use count as leaked.",
          as_count(memory->cut_short, "process", "es").text);
  if (report->heap.allocations && !memory->has_stacks)
    REMARK("Allocations have no stacks. Record with --stacks or --heap sampled to see their call "
           "sites.");
  note_allocators(report);
  if (memory->failures)
    REMARK("%s failed.", as_count(memory->failures, "allocation", "s").text);
}

static void note_files(struct report *report) {
  const struct analysis *analysis = report->analysis;
  if (analysis->unknown_descriptors)
    REMARK("The trace does not show the opening of %s, as when libc reads a file for itself.",
           as_count(analysis->unknown_descriptors, "descriptor", "s").text);
  if (analysis->untracked)
    REMARK("Some files of %.60s have no names: after clone or unshare, its threads' descriptors or "
           "working directories cannot be followed.",
           analysis->untracked->name);
  if (analysis->memory.mapped_files)
    REMARK("Not seen: reads and writes through %s.",
           as_count(analysis->memory.mapped_files, "file mapping", "s").text);
}

static void note_percentiles(struct report *report) {
  uint64_t picked = 0;
  DICT_EACH(const struct file, file, report->analysis->files)
    picked += file->lacks_percentiles;
  if (picked)
    DOUBT("The percentiles of %s are not known, as rules left out some reads or writes.",
          as_count(picked, "file", "s").text);
}

static void note_peers(struct report *report) {
  uint64_t untimed = 0, unknown = 0;
  DICT_EACH(const struct file, file, report->analysis->files) {
    untimed += file->latency && file->latency->has_gaps;
    unknown += has_unknown_role(file);
  }
  if (untimed)
    DOUBT("The trace does not show which reads answer some requests to %s: those are not timed.",
          as_count(untimed, "peer", "s").text);
  if (unknown)
    DOUBT("The trace lacks the connect or accept of %s: no latency is known, and no sum for a host "
          "with such a peer.",
          as_count(unknown, "peer", "s").text);
}

static void note_left_open(struct report *report) {
  const struct analysis *analysis = report->analysis;
  if (analysis->covered.lacks_left_open && analysis->libc_events)
    DOUBT("Opens or closes may be missing, so it is not known what %s left open.",
          as_count(analysis->covered.lacks_left_open, "process", "es").text);
}

static void note_scopes(struct report *report) {
  uint64_t unfinished = 0, estimated = 0, unknown = 0, shared = 0, lone = 0, ambiguous = 0;
  DICT_EACH(const struct scope, scope, report->analysis->scopes) {
    unfinished += scope->unfinished;
    lone += scope->lone_ends;
    ambiguous += scope->ambiguous;
    unknown += scope->lacks_self;
    shared += scope->shares_time;
    estimated += !histogram_is_exact(&scope->durations);
  }
  if (unfinished)
    REMARK("Not counted: %s with no end in the trace.", as_count(unfinished, "scope", "s").text);
  if (lone)
    REMARK("Not counted: %s with no begin in the trace.", as_count(lone, "scope", "s").text);
  if (ambiguous)
    DOUBT("Durations may be mixed up: %s ended while another with the same name and id was open.",
          as_count(ambiguous, "async run", "s").text);
  if (unknown)
    DOUBT("The self time of %s is not known, as what ran inside may be missing.",
          as_count(unknown, "scope", "s").text);
  if (shared)
    REMARK("No self time for %s, where runs overlap or move between threads.",
           as_count(shared, "scope", "s").text);
  if (estimated)
    REMARK("Past %d runs of a scope, its p50 and p99 are right to within 0.2%%.", HISTOGRAM_EXACT);
}

static void note_samples(struct report *report) {
  const struct analysis *analysis = report->analysis;
  const struct sampled *sampled = &analysis->sampled;
  if (sampled->lost_ns)
    DOUBT("The samples of %.3f s of CPU time were lost, beside %.3f s that have them: that time is "
          "in no function.",
          (double)sampled->lost_ns / 1e9, (double)sampled->cpu_ns / 1e9);
  if (analysis->lacks_cpu_samples)
    DOUBT("Sampling was off or events are missing for a part of the time: the CPU figures are of "
          "the rest only.");
}

static void note_usage(struct report *report) {
  const struct analysis *analysis = report->analysis;
  uint64_t most_ns = 0;
  DICT_EACH(const struct process, process, analysis->processes) {
    const struct process_usage *usage = &process->usage;
    int64_t from_ns = within_window(analysis, process->start_ns);
    uint64_t off_ns =
        time_between(usage->from_ns, from_ns) + time_between(usage->until_ns, process->end_ns);
    if (usage->is_known && process_counts(analysis, process) && off_ns > most_ns &&
        off_ns > time_between(from_ns, process->end_ns) / 100)
      most_ns = off_ns;
  }
  if (most_ns >= 100000000)
    REMARK("User and system time are between two readings, which lie up to %.1f s before the "
           "start or the end shown.",
           (double)most_ns / 1e9);
}

static void note_unseen(struct report *report) {
  const struct analysis *analysis = report->analysis;
  const struct process *example = NULL;
  uint64_t untraced = 0;
  DICT_EACH(const struct process, process, analysis->processes) {
    if (process->in_exec && process_counts(analysis, process) && !untraced++)
      example = process;
  }
  if (example)
    REMARK("Not seen: %s that left no trace, as static and set-uid ones do; the first is `%.60s`.",
           as_count(untraced, "program", "s").text, process_command(example));
  if (!analysis->events)
    REMARK("There are no events%s.",
           analysis->options.begin_ns > INT64_MIN || analysis->options.end_ns < INT64_MAX
               ? " in that time"
               : "");
  else if (!records_libc_calls(analysis))
    REMARK("Not seen: files, memory and locks. `ctftrace record` adds the calls of libc.");
}

static void note_binaries(struct report *report) {
  const char *path, *why;
  size_t count = 0;
  bool has_names;
  for (; (path = symbols_unusable(report->analysis->symbols, count, &why, &has_names)); count++)
    if (count < BINARIES_NAMED && has_names)
      NO_NAMES("%.300s %s, so lines or inlined functions are missing.", path, why);
    else if (count < BINARIES_NAMED)
      NO_NAMES("%.300s %s, so it has offsets and no names. Give a copy's folder to --symbols.",
               path, why);
  if (count > BINARIES_NAMED)
    NO_NAMES("The same goes for %s.", as_count(count - BINARIES_NAMED, "more module", "s").text);
  if ((path = symbols_stripped(report->analysis->symbols)))
    REMARK("%.300s is stripped, so some frames are offsets. Install its debug package, or give "
           "--symbols a folder with a copy that is not.",
           path);
}

static void note_runs(struct report *report) {
  size_t earlier = ctfread_earlier_runs(report->analysis->reader);
  if (earlier)
    add(report, NOTE_LEFT_OUT,
        analysis_text(report->analysis, "This is the newest run in the folder. --all adds %s.",
                      as_count(earlier, "earlier run", "s").text));
}

void report_gather_notes(struct report *report) {
  report->note_count = 0;
  note_runs(report);
  note_losses(report);
  if (report->tables[SECTION_MEMORY] || report->tables[SECTION_LEAKS])
    note_memory(report);
  if (report->tables[SECTION_MAPPINGS] && report->analysis->mapped.holdings_lost)
    DOUBT("The buffer had no room to follow %s.",
          as_count(report->analysis->mapped.holdings_lost, "anonymous mapping", "s").text);
  if (report->tables[SECTION_PROCESSES])
    note_usage(report);
  if (report->tables[SECTION_CPU] || report->tables[SECTION_SCOPES])
    note_samples(report);
  if (report->tables[SECTION_FILES]) {
    note_files(report);
    note_percentiles(report);
  }
  if (report->tables[SECTION_PEERS] || report->tables[SECTION_CLIENTS])
    note_peers(report);
  if (report->tables[SECTION_DESCRIPTORS])
    note_left_open(report);
  if (report->tables[SECTION_SCOPES])
    note_scopes(report);
  if (report->tables[SECTION_BLOCKED] && report->analysis->threads_unseen)
    DOUBT("The buffer had no room for the calls in progress of %s.",
          as_count(report->analysis->threads_unseen, "thread", "s").text);
  note_unseen(report);
  note_binaries(report);
}
