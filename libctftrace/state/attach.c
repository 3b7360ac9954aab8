/* The life of a process's buffer: at start, after fork, and at the end. */
#include "libctftrace/state/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/base/log.h"
#include "common/base/sandbox.h"
#include "common/base/sys.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/bad_ends.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/holdings.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/lifetimes.h"
#include "libctftrace/state/names.h"
#include "libctftrace/state/own_usage.h"
#include "libctftrace/state/threads.h"

static struct ctftrace_stats last_stats; /* Of a recording that has been stopped. */

static struct ctftrace_stats current_stats(void) {
  struct buffer_totals totals = buffer_totals(&process.buffer);
  return (struct ctftrace_stats){.written = totals.written,
                                 .discarded = totals.discarded,
                                 .bytes = LOAD(process.header->bytes_written),
                                 .buffer_bytes = LOAD(process.header->reserved),
                                 .snapshots = LOAD(process.recording.page->snapshots),
                                 .recording = 1};
}

struct ctftrace_stats buffer_stats(void) {
  return is_recording() ? current_stats() : last_stats;
}

static void read_command(char *command, size_t size) {
  long length = sys_read_file(AT_FDCWD, "/proc/self/cmdline", command, size - 1);
  for (long i = 0; i + 1 < length; i++)
    if (!command[i])
      command[i] = ' ';
  if (length <= 0)
    format_into(command, size, "%s", program_name());
}

static void identity_fill(struct process_info *info, bool forked) {
  /* A child keeps its parent's: it may have lost the means to ask, or have rewritten its title. */
  static char command[sizeof info->command], name[sizeof info->name];
  static struct utsname system;
  static bool is_known;
  if (!is_known) {
    is_known = true;
    read_command(command, sizeof command);
    format_into(name, sizeof name, "%s", program_name());
    sys_call(SYS_uname, &system);
  }
  info->pid = process.pid;
  info->ppid = sys_call(SYS_getppid);
  info->forked = forked;
  info->parent = process.parent;
  info->previous = process.previous;
  info->is_preloaded = is_preloaded();
  info->start_time = process_ticks();
  sys_random(info->id, sizeof info->id);
  format_into(info->name, sizeof info->name, "%s", name);
  format_into(info->hostname, sizeof info->hostname, "%s", system.nodename);
  format_into(info->command, sizeof info->command, "%s", command);
  sys_call(SYS_getcwd, info->cwd, sizeof info->cwd);
}

static void fill_header(uint32_t serial, const char *rules, bool forked) {
  struct buffer_header *header = process.header;
  const struct settings *settings = process_settings();
  const struct trace_clock *clock = &process.recording.page->clock;
  header->serial = process.serial = serial;
  header->token = process.recording.config->token;
  header->is_alone = !process.recording.path[0];
  header->clock = (struct trace_clock){.origin = clock->origin,
                                       .frequency = LOAD(clock->frequency),
                                       .counts_cycles = clock->counts_cycles};
  memcpy(header->clock.uuid, clock->uuid, sizeof header->clock.uuid);
  header->flight = settings->flight;
  header->context = settings->context;
  header->header_choice = settings->header;
  header->packing = settings->packing;
  header->slot_count = process.slot_count;
  header->keeps_memory = sandbox_is_on();
  copy_shared_text(header->output, settings->output, sizeof header->output);
  copy_shared_text(header->rules[0], rules, sizeof header->rules[0]);
  identity_fill(&header->process, forked);
  bad_ends_expect(&process.recording.page->bad_ends, process.pid, NULL);
  usage_note_start(header);
}

/* The drain finds only the segments of its own namespace, and the host needs some ids too. */
static bool may_be_segment(void) {
  enum { MOST_SEGMENTS = 1024 };
  uint64_t here = process.recording.path[0] ? ipc_namespace() : 0;
  return LOAD(process.recording.page->segments) < MOST_SEGMENTS &&
         (!here || here == process.recording.config->ipc_namespace);
}

static int create_as(enum backing backing, uint32_t serial) {
  static char path[RECORDING_PATH_SIZE + 24];
  const struct config *config = process.recording.config;
  struct budget *budget = &process.recording.page->budgets[backing];
  format_into(path, sizeof path, "%s/%u-%u", process.recording.path, serial, process.pid);
  int error = buffer_create(&process.buffer,
                            &(struct buffer_order){process.header, backing, path,
                                                   config->directory_id, config->settings.buffer,
                                                   config->settings.packet_limit, budget});
  if (error || buffer_reserve_slots(&process.buffer, process.slot_count))
    return error;
  if (backing == BACKING_FILE)
    sys_call(SYS_unlinkat, AT_FDCWD, path, 0);
  else if (backing == BACKING_SYSV)
    segment_remove(process.buffer.segment);
  ADD(budget->used, -process.header->reserved);
  buffer_unmap(&process.buffer, true);
  pages_replace(process.header, HEAD_SIZE);
  return -ENOSPC;
}

/* A file needs enough of the budget to be of use: for a ring and some classes too. */
static int create(uint32_t serial) {
  enum { LEAST_USEFUL = 65536 };
  struct page *page = process.recording.page;
  const struct budget *budget = &page->budgets[BACKING_FILE];
  bool is_alone = !process.recording.path[0];
  int error = LOAD(budget->used) + LEAST_USEFUL > LOAD(budget->limit) || is_alone
                  ? -ENOSPC
                  : create_as(BACKING_FILE, serial);
  if (error && may_be_segment() && !create_as(BACKING_SYSV, serial)) {
    ADD(page->segments, !is_alone);
    return 0;
  }
  return error && is_alone ? create_as(BACKING_PRIVATE, serial) : error;
}

/* Where no drain could reach its buffer, a process writes a trace of its own. */
static int go_alone(void) {
  static struct config config;
  struct trace_clock clock = process.recording.page->clock;
  config = *process.recording.config;
  process.parent = process.previous = 0;
  process.recording.path[0] = 0;
  int error = recording_create(&process.recording, &config, &clock);
  if (!error)
    process.recording.page->first_pid = process.pid;
  return error;
}

static int report_untraced(int error) {
  char why[96] = "it started after `ctftrace record` ended";
  if (error != -ESRCH)
    format_into(why, sizeof why, "no shared memory for its events (%s)", error_text(error));
  recording_note_untraced(process.recording.page, program_name(), why);
  if (!process.recording.config->external)
    log_line("process %u is not traced: %s", process.pid, why);
  return error;
}

void buffer_note_if_silent(void) {
  struct page *page = process.recording.page;
  if (sandbox_is_on() &&
      !sandbox_allows(SYS_futex, (long[6]){(long)&page->wakeup.posted, FUTEX_WAKE, 1}) &&
      !__atomic_exchange_n(&process.header->silent, 1, __ATOMIC_RELAXED))
    ADD(page->silent, 1);
}

int buffer_begin(const char *rules, bool forked) {
  struct page *page = process.recording.page;
  const struct settings *settings = process_settings();
  uint32_t serial = ADD(page->serials, 1);
  int error =
      LOAD(page->closed) || (forked && !process.recording.path[0]) ? -ESRCH : create(serial);
  if (error && !process.recording.config->external && !go_alone())
    error = create(serial = ADD(page->serials, 1));
  if (error)
    return report_untraced(error);
  clock_join(&page->clock);
  log_keep_to_stderr();
  process.counts_cycles = page->clock.counts_cycles;
  process.flight = settings->flight;
  process.external = process.recording.config->external;
  process.context = settings->context;
  process.header_choice = settings->header;
  process.wait_ns = settings->wait_ns;
  process.rations_waits = settings->rations_waits;
  process.is_watched = is_under_valgrind();
  process.all_by_call = settings->context || process.is_watched;
  fill_header(serial, rules, forked);
  buffer_note_if_silent();
  buffer_publish(&process.buffer);
  ADD(process.epoch, 1);
  phase_set(PHASE_RECORDING);
  names_publish();
  holdings_begin();
  /* The drain looks for new buffers when it next wakes, which is soon enough. */
  ADD(page->published, 1);
  return 0;
}

void buffer_end(void) {
  last_stats = current_stats();
  last_stats.buffer_bytes = last_stats.recording = 0;
  STORE_RELEASE(process.phase, PHASE_IDLE);
  ADD(process.epoch, 1);
  threads_retire_rings();
  draining_end();
  lifetimes_leave();
  holdings_leave();
  buffer_unmap(&process.buffer, false);
  pages_replace(process.header, HEAD_SIZE);
}

/* The parent's threads are gone, and its buffer is not ours to write. */
void buffer_renew_in_child(void) {
  static char rules[RULES_MAX_TEXT];
  draining_after_fork();
  bool was_writing = threads_after_fork();
  if (process.phase == PHASE_IDLE)
    return;
  rules_in_force(process.header, rules);
  bool had_gaps = LOAD(process.header->has_left_out) ||
                  (!process.buffer.remapping && buffer_totals(&process.buffer).discarded);
  process.parent = process.serial;
  process.previous = 0;
  process.phase = PHASE_IDLE;
  process.epoch++;
  lifetimes_leave();
  holdings_leave();
  /* Where fork came in the middle of a change, an address may be stale: then it is left mapped. */
  for (uint32_t i = 0; was_writing && i < process.buffer.rings_mapped; i++)
    pages_replace(process.buffer.rings[i].bytes, process.buffer.rings[i].size);
  if (!process.buffer.remapping)
    buffer_unmap(&process.buffer, !was_writing);
  if (!process_settings()->follow || buffer_begin(rules, true)) {
    pages_replace(process.header, HEAD_SIZE);
    recording_forget(&process.recording);
  } else if (had_gaps) {
    STORE(process.header->has_left_out, 1);
  }
}
