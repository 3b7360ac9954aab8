/* Writes a trace's metadata from the buffer's catalog, and keeps its clock right. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/metadata.h"
#include "libctftrace/drain/inside.h"
#include "libctftrace/ring/catalog.h"
#include "libctftrace/session/requests.h"

#define MINUTE (60 * SECOND)

/* Whether the buffer's clock is the one that runs here, and not that of an earlier boot. */
static bool clock_runs_here(const struct drain *drain) {
  const struct clock_pair *origin = &drain->clock.origin;
  clock_join(&drain->clock);
  struct clock_pair now = clock_read_pair(&drain->clock);
  uint64_t moved = (now.wall_ns - now.monotonic_ns) - (origin->wall_ns - origin->monotonic_ns);
  return now.ticks >= origin->ticks && moved + SECOND < 2 * SECOND;
}

static uint64_t measure_frequency(struct drain *drain) {
  if (drain->recording)
    return clock_frequency(&drain->recording->clock);
  if (drain->clock.frequency || clock_runs_here(drain))
    return clock_frequency(&drain->clock);
  if (drain->header->frequency)
    return drain->header->frequency;
  /* The process died before any drain ran, on another boot: this machine is the best guess. */
  struct trace_clock here = {.counts_cycles = drain->clock.counts_cycles};
  here.origin = clock_read_pair(&here);
  futex_wait(&here.unused, 0, 10 * MILLISECOND);
  return drain->header->frequency = clock_frequency(&here);
}

/* A snapshot is anchored near its events, however long the process has run. */
static struct clock_pair anchor_of(const struct drain *drain, const struct folder *folder) {
  struct clock_pair latest = drain->header->latest;
  bool far = latest.monotonic_ns > drain->clock.origin.monotonic_ns + MINUTE;
  return folder->snapshot && far ? latest : drain->clock.origin;
}

static void add_shared_entry(struct drain *drain, struct text *out, const char *name,
                             const char *value, size_t size) {
  text_cut(&drain->packed, 0);
  text_add_bytes(&drain->packed, value, strnlen(value, size));
  metadata_text_entry(out, name, drain->packed.bytes ? drain->packed.bytes : "");
}

static void add_environment(struct drain *drain, const struct folder *folder, struct text *out) {
  const struct process_info *process = &drain->header->process;
  add_shared_entry(drain, out, ENV_HOST, process->hostname, sizeof process->hostname);
  add_shared_entry(drain, out, ENV_PROGRAM, process->name, sizeof process->name);
  metadata_number_entry(out, ENV_PID, process->pid);
  metadata_number_entry(out, ENV_PARENT_PID, process->ppid);
  add_shared_entry(drain, out, ENV_COMMAND, process->command, sizeof process->command);
  add_shared_entry(drain, out, ENV_CWD, process->cwd, sizeof process->cwd);
  text_add(out, "\t" ENV_PROCESS_ID " = \"");
  for (size_t i = 0; i < sizeof process->id; i++)
    text_format(out, "%02x", process->id[i]);
  text_add(out, "\";\n");
  metadata_number_entry(out, ENV_FORKED, !!process->forked);
  if (folder->snapshot) {
    metadata_number_entry(out, ENV_SNAPSHOT, folder->snapshot);
    metadata_text_entry(out, ENV_SNAPSHOT_CAUSE, folder->cause);
  } else if (folder->cause[0]) {
    metadata_text_entry(out, ENV_END_CAUSE, folder->cause);
  }
}

/* How many ids of a channel go under each header type. */
struct channel_plan {
  uint32_t compact_ids, large_ids;
};

static struct channel_plan add_streams(const struct settings *settings, unsigned channel,
                                       uint32_t classes, struct text *out) {
  struct channel_plan plan = {classes, 0};
  if (settings->header == HEADER_LARGE)
    plan = (struct channel_plan){0, classes};
  else if (settings->header != HEADER_COMPACT && classes > COMPACT_IDS)
    plan = (struct channel_plan){COMPACT_IDS, classes};
  for (int large = 0; large < 2; large++)
    if (large ? plan.large_ids : plan.compact_ids)
      metadata_stream(out, stream_class_id(channel, large), large, channel & CHANNEL_ALIGNED,
                      settings->context & 31);
  return plan;
}

static void add_events(struct buffer *buffer, const struct channel_plan *plans, struct text *out) {
  uint32_t next_id[CHANNEL_COUNT] = {0};
  uint64_t end = catalog_end(buffer), offset = 0;
  for (struct record record; catalog_next(buffer, end, &offset, &record);) {
    struct class_record class;
    if (record.kind != RECORD_CLASS || record.size != sizeof class)
      continue;
    memcpy(&class, record.bytes, sizeof class);
    const char *description =
        catalog_next(buffer, end, &class.description, &record) ? record_text(&record) : NULL;
    if (class.channel >= CHANNEL_COUNT || class.id < next_id[class.channel] || !description ||
        !description_valid(description))
      continue;
    next_id[class.channel] = class.id + 1;
    for (int large = 0; large < 2; large++)
      if (class.id < (large ? plans[class.channel].large_ids : plans[class.channel].compact_ids))
        metadata_event(out, stream_class_id(class.channel, large), class.id, description,
                       class.has_missing, class.has_stack);
  }
}

static void add_packed_events(const struct channel_plan *plans, struct text *out) {
  for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
    for (int large = 0; large < 2; large++)
      if (large ? plans[channel].large_ids : plans[channel].compact_ids)
        metadata_packed_event(out, stream_class_id(channel, large));
  metadata_packed_event(out, STATE_STREAM);
}

/* Readers see the old file or the new, never a part: a cut-off metadata packet hangs them. */
static int store(struct drain *drain, const struct folder *folder, const struct text *file) {
  if (drain_sends(drain))
    return drain->sink->send(drain->sink, folder->uuid, folder->name, METADATA_FILE, file->bytes,
                             file->length);
  int fd = sys_create(folder->fd, NEW_METADATA_FILE, O_WRONLY | O_TRUNC);
  if (fd < 0)
    return fd;
  int error = sys_write_at(fd, &(struct iovec){file->bytes, file->length}, 1, 0);
  sys_close(&fd);
  if (!error)
    error = sys_rename(folder->fd, NEW_METADATA_FILE, METADATA_FILE, true);
  if (error)
    sys_call(SYS_unlinkat, folder->fd, NEW_METADATA_FILE, 0);
  return error;
}

static int write_metadata(struct drain *drain, const struct folder *folder, const uint32_t *classes,
                          uint64_t frequency) {
  struct text tsdl = {0};
  struct clock_pair anchor = anchor_of(drain, folder);
  metadata_start(&tsdl, folder->uuid);
  add_environment(drain, folder, &tsdl);
  metadata_clock(&tsdl, &(struct metadata_clock){drain->clock.uuid, frequency, anchor.ticks,
                                                 anchor.wall_ns, drain->clock.counts_cycles});
  metadata_packet_context(&tsdl, drain->sink ? drain->sink->packet_fields : NULL);
  struct channel_plan plans[CHANNEL_COUNT];
  for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
    plans[channel] = add_streams(&drain->header->settings, channel, classes[channel], &tsdl);
  add_events(drain->buffer, plans, &tsdl);
  metadata_state_stream(&tsdl);
  if (drain->sink && drain->sink->hides_events)
    add_packed_events(plans, &tsdl);

  text_cut(&drain->packed, 0);
  metadata_packetize(&drain->packed, folder->uuid, &tsdl);
  int error = tsdl.failed || drain->packed.failed ? -ENOMEM : store(drain, folder, &drain->packed);
  if (!error && !folder->frequency)
    prune_count(drain, drain->packed.length);
  text_free(&tsdl);
  text_free(&drain->packed);
  return error;
}

int describe(struct drain *drain, struct folder *folder, bool exact) {
  uint32_t classes[CHANNEL_COUNT];
  uint64_t total = 0;
  for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
    total += classes[channel] = LOAD_ACQUIRE(drain->header->class_count[channel]);
  bool complete = folder->frequency && folder->classes == total && !folder->outdated;
  if ((complete && !exact) || folder->frozen)
    return 0;
  uint64_t frequency = measure_frequency(drain);
  /* A better estimate is worth a new file only if it moves an event so far by 100 ns. */
  uint64_t change = larger(frequency, folder->frequency) - smaller(frequency, folder->frequency);
  uint64_t age = smaller(monotonic_ns() - drain->clock.origin.monotonic_ns, 2 * SECOND);
  if (complete &&
      (!change || (age < SECOND && (double)change * (double)age < 100.0 * (double)frequency)))
    return 0;
  int error = write_metadata(drain, folder, classes, frequency);
  if (!error) {
    folder->outdated = false;
    folder->classes = total;
    folder->frequency = frequency;
  }
  return error;
}

/* One drain of the recording adds a line each minute, and less often as it gets old. */
static void note_pair(struct drain *drain, struct clock_pair now) {
  const struct clock_pair *origin = &drain->clock.origin;
  uint64_t last = LOAD(drain->recording->last_pair_ns),
           age = now.monotonic_ns - origin->monotonic_ns;
  if (age < last + smaller(larger(age / 64, MINUTE), 60 * MINUTE) || output_open(drain) ||
      !__atomic_compare_exchange_n(&drain->recording->last_pair_ns, &last, age, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  char name[48] = CLOCK_FILE_PREFIX, lines[96];
  struct text text = text_in(lines, sizeof lines);
  clock_uuid_text(drain->clock.uuid, name + strlen(name));
  for (int i = !!last; i < 2; i++)
    text_format(&text, "%llu %llu\n", (unsigned long long)(i ? now : *origin).ticks,
                (unsigned long long)(i ? now : *origin).wall_ns);
  int fd = sys_create(drain->output_fd, name, O_WRONLY);
  int64_t size = sys_file_size(fd);
  if (size >= 0 && sys_write_at(fd, &(struct iovec){lines, text.length}, 1, size))
    sys_truncate(fd, size);
  sys_close(&fd);
}

void clock_upkeep(struct drain *drain) {
  if (!drain->recording)
    return;
  struct clock_pair now = clock_read_pair(&drain->clock);
  drain->header->latest = now;
  drain->header->frequency = measure_frequency(drain);
  drain->header->clock.frequency = LOAD(drain->recording->clock.frequency);
  if (!drain->flight && !drain_sends(drain))
    note_pair(drain, now);
}
