/* Writes a trace's metadata from the journal. */
#include "libctftrace/drain/describe.h"

#include <errno.h>
#include <string.h>

#include "common/base/sys.h"
#include "common/format/constants.h"
#include "common/format/environment.h"
#include "libctftrace/drain/classes.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/folder.h"
#include "libctftrace/session/requests.h"

/* `copy` is for the value, which may lack its NUL. */
static void add_shared_entry(struct text *out, struct text *copy, const char *name,
                             const char *value, size_t size) {
  text_cut(copy, 0);
  text_add_bytes(copy, value, strnlen(value, size));
  metadata_text_entry(out, name, copy->bytes ? copy->bytes : "");
}

static void add_environment(struct drain *drain, struct text *out, struct text *copy) {
  const struct trace *trace = &drain->journal->trace;
  const struct process_info *process = &trace->single;
  metadata_id_entry(out, ENV_RECORDING_ID, drain->journal->config.id);
  metadata_text_entry(out, ENV_MACHINE, own_machine_name());
  metadata_number_entry(out, ENV_PAGE_SIZE, page_size());
  if (!drain->sink || !drain->sink->hides_identity)
    add_shared_entry(out, copy, ENV_HOST, process->hostname, sizeof process->hostname);
  if (!trace->is_tree) {
    add_shared_entry(out, copy, ENV_PROGRAM, process->name, sizeof process->name);
    metadata_number_entry(out, ENV_PID, process->pid);
    metadata_number_entry(out, ENV_PARENT_PID, process->ppid);
    add_shared_entry(out, copy, ENV_COMMAND, process->command, sizeof process->command);
    add_shared_entry(out, copy, ENV_CWD, process->cwd, sizeof process->cwd);
    metadata_id_entry(out, ENV_PROCESS_ID, process->id);
    metadata_number_entry(out, ENV_FORKED, !!process->forked);
#define ENTRY(name) metadata_number_entry(out, #name, trace->single_usage.name);
    if (trace->single_usage.until) {
      USAGE_FIELDS(ENTRY)
    }
  }
  if (trace->snapshot) {
    metadata_number_entry(out, ENV_SNAPSHOT, trace->snapshot);
    add_shared_entry(out, copy, ENV_SNAPSHOT_CAUSE, trace->cause, sizeof trace->cause);
    metadata_number_entry(out, ENV_SNAPSHOT_PROCESS, trace->snapshot_process);
  } else if (trace->cause[0] && !trace->is_tree) {
    add_shared_entry(out, copy, ENV_END_CAUSE, trace->cause, sizeof trace->cause);
  }
}

/* How many of a channel's ids go under one header type. */
static uint32_t ids_under(struct drain *drain, unsigned channel, bool large) {
  uint32_t ids = class_id_limit(drain, channel);
  if (drain->settings.header != HEADER_AUTO)
    return large == (drain->settings.header == HEADER_LARGE) ? ids : 0;
  return large ? (ids > COMPACT_IDS ? ids : 0) : smaller(ids, COMPACT_IDS);
}

static void add_stream_class(struct drain *drain, unsigned channel, bool large, struct text *out) {
  uint32_t ids = ids_under(drain, channel, large), stream = stream_class_id(channel, large);
  if (!ids)
    return;
  metadata_stream(out, stream, large, channel & CHANNEL_ALIGNED, drain->settings.context & 31);
  for (uint32_t id = 0; id < ids; id++) {
    const struct stored_class *class = class_with_id(drain, channel, id);
    if (class)
      metadata_event(out, stream, id, class->description, class->has_missing, class->places,
                     class->is_held);
  }
  if (drain->sink && drain->sink->hides_events)
    metadata_packed_event(out, stream);
}

static int write_metadata(struct drain *drain, uint64_t frequency) {
  const struct trace *trace = &drain->journal->trace;
  struct metadata_form form = {trace->is_tree, trace->links};
  struct text tsdl = {0}, file = {0};
  struct clock_pair anchor = drain_anchor(drain);
  metadata_start(&tsdl, trace->uuid, form);
  add_environment(drain, &tsdl, &file);
  text_cut(&file, 0);
  metadata_clock(&tsdl, &(struct metadata_clock){drain->clock.uuid, frequency, anchor.ticks,
                                                 anchor.wall_ns, drain->clock.counts_cycles});
  metadata_packet_context(&tsdl, form, drain->sink ? drain->sink->packet_fields : NULL);
  for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
    for (int large = 0; large < 2; large++)
      add_stream_class(drain, channel, large, &tsdl);
  metadata_state_stream(&tsdl, form);
  if (drain->sink && drain->sink->hides_events)
    metadata_packed_event(&tsdl, STATE_STREAM);
  metadata_packetize(&file, trace->uuid, &tsdl);

  struct sink_trace sent = sink_trace_of(drain);
  /* A cut-off metadata packet hangs stock readers, so the file is replaced and never appended to.
   */
  int error = tsdl.failed || file.failed ? -ENOMEM
              : drain_sends(drain)
                  ? drain->sink->send(drain->sink, &sent, METADATA_FILE, file.bytes, file.length)
                  : sys_replace_file(drain->folder_fd, METADATA_FILE, file.bytes, file.length);
  if (!error && !trace->frequency)
    ADD(drain->journal->unpruned, file.length + 8192); /* With the folder, and whole blocks. */
  text_free(&tsdl);
  text_free(&file);
  return error;
}

int describe(struct drain *drain, bool exact) {
  struct trace *trace = &drain->journal->trace;
  uint64_t classes = drain->journal->classes_size;
  int error = folder_open(drain);
  bool complete = trace->frequency && trace->classes == classes && !trace->is_outdated;
  /* On disk a snapshot's metadata comes last, as it makes the folder a trace. */
  if (error || (!exact && (complete || (trace->snapshot && !drain_sends(drain)))))
    return error;
  uint64_t frequency = drain_frequency(drain);
  /* A better estimate is worth a new file only if it moves an event so far by 100 ns. */
  uint64_t change = larger(frequency, trace->frequency) - smaller(frequency, trace->frequency);
  uint64_t age = smaller(monotonic_ns() - drain->clock.origin.monotonic_ns, 2 * SECOND);
  if (complete && (!change || trace->is_complete ||
                   (age < SECOND && (double)change * (double)age < 100.0 * (double)frequency)))
    return 0;
  if (!(error = write_metadata(drain, frequency))) {
    trace->is_outdated = false;
    trace->classes = classes;
    trace->frequency = frequency;
  }
  return error;
}

void trace_admit(struct drain *drain, const struct member *member) {
  struct journal *journal = drain->journal;
  struct trace *trace = &journal->trace;
  const struct process_info *process = &member->buffer->header->process;
  if (!journal->stem[0]) {
    char program[NAME_SIZE], stem[sizeof journal->stem];
    struct text name = text_in(stem, sizeof stem);
    copy_shared_text(program, process->name, sizeof program);
    text_add_file_name(&name, program);
    text_format(&name, "-%u", process->pid);
    memcpy(journal->stem, stem, name.length + 1);
  }
  if (!trace->single_serial) {
    trace->single = *process;
    trace->single_serial = member->serial;
    trace->is_outdated = true;
  }
  if (!trace->is_tree &&
      (trace->single_serial != member->serial || (drain->sink && drain->sink->hides_identity))) {
    trace->is_outdated = trace->is_tree = true;
    /* The first process now needs its events too, in another round. */
    journal->next_flush_ns = 0;
    for (size_t i = 0; i < member_count(drain); i++)
      member_at(drain, i)->is_whole = false;
  }
}

int describe_member(struct drain *drain, struct member *member) {
  uint32_t records = LOAD_ACQUIRE(member->buffer->header->class_records);
  int error = records == member->classes_described ? 0 : classes_import(drain, member);
  if (!error && !(error = describe(drain, false)))
    STORE_RELEASE(member->classes_described, records);
  return error;
}
