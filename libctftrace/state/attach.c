/* The life of a process's buffer: at start, after fork, and at the end. */
#include "libctftrace/state/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/threads.h"

static struct ctftrace_stats last_stats; /* Of a recording that has been stopped. */

static struct ctftrace_stats current_stats(void) {
  struct buffer_totals totals = buffer_totals(&process.buffer);
  return (struct ctftrace_stats){.written = totals.written,
                                 .discarded = totals.discarded,
                                 .bytes = LOAD(process.header->bytes_written),
                                 .buffer_bytes = LOAD(process.header->reserved),
                                 .snapshots = LOAD(process.header->snapshots),
                                 .recording = 1};
}

struct ctftrace_stats buffer_stats(void) {
  return is_recording() ? current_stats() : last_stats;
}

static void replace_with_plain_memory(void *at, size_t size) {
  sys_map(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
          -1, 0);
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
  /* A child keeps its parent's, as it may have lost the means to ask. */
  static char command[sizeof info->command];
  static struct utsname system;
  if (!command[0]) {
    read_command(command, sizeof command);
    sys_call(SYS_uname, &system);
  }
  info->pid = process.pid;
  info->ppid = sys_call(SYS_getppid);
  info->forked = forked;
  sys_random(info->id, sizeof info->id);
  format_into(info->name, sizeof info->name, "%s", program_name());
  format_into(info->hostname, sizeof info->hostname, "%s", system.nodename);
  format_into(info->command, sizeof info->command, "%s", command);
  sys_call(SYS_getcwd, info->cwd, sizeof info->cwd);
}

static void fill_header(const char *rules, bool forked) {
  struct buffer_header *header = process.header;
  const struct recording *recording = process.recording;
  header->external = recording->external;
  header->token = recording->token;
  if (recording->external)
    format_into(header->recording_name, sizeof header->recording_name, "%s",
                basename(process.page_path));
  header->clock = (struct trace_clock){.origin = recording->clock.origin,
                                       .frequency = LOAD(recording->clock.frequency),
                                       .counts_cycles = recording->clock.counts_cycles};
  memcpy(header->clock.uuid, recording->clock.uuid, sizeof header->clock.uuid);
  header->settings = recording->settings;
  header->slot_count = process.slot_count;
  copy_shared_text(header->rules[0], rules, sizeof header->rules[0]);
  identity_fill(&header->process, forked);
}

static void report_no_buffer(int error) {
  char why[96];
  format_into(why, sizeof why, "no shared memory for its events (%s)", error_text(error));
  recording_note_untraced(process.recording, program_name(), why);
  if (!process.recording->external)
    log_line("process %u is not traced: %s", process.pid, why);
}

int buffer_begin(const char *rules, bool forked) {
  struct recording *recording = process.recording;
  const struct settings *settings = &recording->settings;
  if (recording->external && !launcher_lives(recording)) {
    recording_note_untraced(recording, program_name(), "it started after `ctftrace record` ended");
    return -ESRCH;
  }
  /* Where another /dev/shm has been mounted, `ctftrace record` would never look in it. */
  bool may_be_file =
      !recording->external || sys_call(SYS_faccessat, AT_FDCWD, process.page_path, F_OK) != -ENOENT;
  int error = buffer_create(&process.buffer, process.header, settings, recording->directory_id,
                            may_be_file, !recording->external);
  if (!error && !buffer_reserve_slots(&process.buffer, process.slot_count)) {
    buffer_remove(&process.buffer, -1);
    buffer_unmap(&process.buffer, true);
    replace_with_plain_memory(process.header, HEAD_SIZE);
    error = -ENOSPC;
  }
  if (error) {
    report_no_buffer(error);
    return error;
  }
  if (process.buffer.backing != BACKING_FILE && !forked && !recording->external)
    log_line("cannot use " SHARED_MEMORY_DIR ": %s; the buffers are in %s",
             error_text(process.buffer.file_error),
             process.buffer.backing == BACKING_SYSV ? "System V shared memory"
                                                    : "private memory, and die with the process");
  clock_join(&recording->clock);
  log_keep_to_stderr();
  fill_header(rules, forked);
  process.counts_cycles = recording->clock.counts_cycles;
  process.flight = settings->flight;
  process.external = recording->external;
  process.context = settings->context;
  process.header_choice = settings->header;
  process.wait_ns = settings->wait_ns;
  process.is_watched = is_under_valgrind();
  process.all_by_call = !process.counts_cycles || settings->context || process.is_watched;
  STORE(process.wakeup, process.external ? &recording->wakeup : &process.header->wakeup);
  buffer_publish(&process.buffer);
  draining_begin(forked);
  ADD(process.epoch, 1);
  phase_set(PHASE_RECORDING);
  ADD(recording->registrations, 1);
  if (process.external)
    wakeup_post(process.wakeup);
  return 0;
}

void buffer_end(void) {
  last_stats = current_stats();
  last_stats.buffer_bytes = last_stats.recording = 0;
  STORE_RELEASE(process.phase, PHASE_IDLE);
  ADD(process.epoch, 1);
  threads_retire_rings();
  drain_free(&own_drain.drain);
  buffer_unmap(&process.buffer, false);
  replace_with_plain_memory(process.header, HEAD_SIZE);
}

/* The parent's threads are gone, and its buffer is not ours to write. */
void buffer_renew_in_child(void) {
  static char rules[RULES_MAX_TEXT];
  draining_after_fork();
  bool was_writing = threads_after_fork();
  if (process.phase == PHASE_IDLE)
    return;
  rules_in_force(process.header, rules);
  process.phase = PHASE_IDLE;
  process.epoch++;
  /* Where fork came in the middle of a change, an address may be stale: then it is left mapped. */
  for (uint32_t i = 0; was_writing && i < process.buffer.rings_mapped; i++)
    replace_with_plain_memory(process.buffer.rings[i].bytes, process.buffer.rings[i].size);
  if (!process.buffer.remapping)
    buffer_unmap(&process.buffer, !was_writing);
  if (!process.recording->settings.follow || buffer_begin(rules, true))
    replace_with_plain_memory(process.header, HEAD_SIZE);
}
