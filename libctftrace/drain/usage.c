/* The drain's readings of /proc; see usage.h. */
#include "libctftrace/drain/usage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/base/sys.h"
#include "common/base/usage.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/members.h"

/* A file of /proc takes about 10 microseconds, so this keeps the readings below 1% of a core. */
#define TIME_FOR_A_FILE (4 * MILLISECOND)
#define LEAST_INTERVAL (400 * MILLISECOND)
enum { FILES_OF_A_PROCESS = 3 };

static void set_due(const struct drain *drain, struct member *member, uint64_t threads) {
  member->usage_due_ns =
      monotonic_ns() +
      larger(LEAST_INTERVAL, (FILES_OF_A_PROCESS + threads) * drain->live_count * TIME_FOR_A_FILE);
}

bool usage_is_due(struct drain *drain, struct member *member) {
  if (!member->usage_due_ns)
    set_due(drain, member, 1);
  return !member->has_ended && !drain->is_late && monotonic_ns() >= member->usage_due_ns;
}

bool usage_goes_in_events(const struct drain *drain, const struct member *member) {
  const struct buffer_header *header = member->buffer->header;
  return header->process.is_preloaded || drain->settings.flight || drain->journal->trace.is_tree ||
         header->notes.copy[LOAD(header->notes.state) & 1].events_total;
}

void usage_keep_for_environment(struct drain *drain, const struct member *member) {
  const struct buffer_header *header = member->buffer->header;
  struct trace *trace = &drain->journal->trace;
  if (LOAD_ACQUIRE(header->ending) && trace->single_usage.until != header->last_usage.until &&
      !usage_goes_in_events(drain, member)) {
    trace->single_usage = header->last_usage;
    trace->is_outdated = true;
  }
}

/* Reading */

static bool file_holds(int dir, const char *path, const char *sought) {
  char text[4096];
  size_t length = strlen(sought), kept = 0;
  bool found = false;
  int fd = sys_open(dir, path, O_RDONLY, 0);
  for (long got; !found && (got = sys_call(SYS_read, fd, text + kept, sizeof text - kept)) > 0;) {
    size_t size = kept + got;
    found = memmem(text, size, sought, length);
    kept = smaller(size, length);
    memmove(text, text + size - kept, kept);
  }
  sys_close(&fd);
  return found;
}

/* A member's pid may be of another namespace than /proc, and name a stranger here. Only the member
 * and the drain have its buffer mapped. */
static bool is_member(const struct drain *drain, const struct member *member, int dir) {
  char sought[128];
  const char *secret = strrchr(drain->recording->path, '/');
  if (member->buffer == drain->own)
    return true;
  if (member->segment >= 0)
    format_into(sought, sizeof sought, " 00:01 %d ", member->segment);
  else
    format_into(sought, sizeof sought, "%s/%u-%u", secret ?: "/", member->serial, member->pid);
  return member->pid != (uint32_t)sys_call(SYS_getpid) && file_holds(dir, "maps", sought);
}

static bool read_process(int dir, struct resources *usage) {
  enum { MINOR_FAULTS = 7, MAJOR_FAULTS = 9, USER = 11, SYSTEM }; /* Words after the name. */
  char stat[512];
  long size = sys_read_file(dir, "stat", stat, sizeof stat - 1);
  stat[size > 0 ? size : 0] = 0;
  const char *at = strrchr(stat, ')');
  if (!at++)
    return false;
  uint64_t tick_ns = SECOND / (getauxval(AT_CLKTCK) ?: 100);
  struct resident resident = resident_read(dir, "status");
  *usage = (struct resources){usage->until,
                              tick_ns * number_after_words(at, USER),
                              tick_ns * number_after_words(at, SYSTEM),
                              number_after_words(at, MINOR_FAULTS),
                              number_after_words(at, MAJOR_FAULTS),
                              resident.bytes,
                              resident.peak_bytes};
  return true;
}

struct thread_list {
  struct drain *drain;
  struct text *threads;
};

static bool read_thread(int dir, const char *name, void *context) {
  const struct thread_list *list = context;
  char path[48], text[64];
  format_into(path, sizeof path, "%s/schedstat", name);
  long size = sys_read_file(dir, path, text, sizeof text - 1);
  text[size > 0 ? size : 0] = 0;
  uint64_t cpu_ns = number_after_words(text, 0);
  format_into(text, sizeof text, "%s ", name);
  struct thread_usage thread = {drain_now(list->drain), number_after_words(text, 0), cpu_ns};
  if (cpu_ns) /* Some kernels keep no such time. */
    text_add_bytes(list->threads, &thread, sizeof thread);
  return true;
}

/* A snapshot needs the past. Of the older half every second reading goes, so the recent ones stay
 * close together, and the first one stays. */
static void keep(struct readings *readings, const struct resources *usage) {
  struct resources *all = readings->process;
  if (readings->count == READINGS_KEPT) {
    for (size_t i = 0; i < READINGS_KEPT / 4; i++)
      all[i] = all[2 * i];
    memmove(all + READINGS_KEPT / 4, all + READINGS_KEPT / 2, READINGS_KEPT / 2 * sizeof *all);
    readings->count -= READINGS_KEPT / 4;
  }
  all[readings->count++] = *usage;
}

static void take_reading(struct drain *drain, struct member *member, bool of_threads) {
  char path[32] = "/proc/self";
  if (member->buffer != drain->own)
    format_into(path, sizeof path, "/proc/%u", member->pid);
  int dir = sys_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
  if (dir >= 0 && !member->readings && is_member(drain, member, dir))
    member->readings = pages_alloc(sizeof *member->readings);
  struct readings *readings = member->readings;
  struct resources usage = {.until = drain_now(drain)};
  if (readings)
    text_cut(&readings->threads, 0);
  if (readings && dir >= 0 && read_process(dir, &usage)) {
    keep(readings, &usage);
    if (of_threads)
      sys_list(dir, "task", read_thread, &(struct thread_list){drain, &readings->threads});
  }
  sys_close(&dir);
  enum { FILES_LIKE_MAPS = 2500 };
  set_due(drain, member,
          readings ? readings->threads.length / sizeof(struct thread_usage) : FILES_LIKE_MAPS);
}

void usage_read(struct drain *drain, struct member *member) {
  if (LOAD(member->buffer->header->ending) || !member_matters(member) ||
      !usage_goes_in_events(drain, member))
    set_due(drain, member, 1);
  else
    take_reading(drain, member, !drain->settings.flight);
}

void usage_read_for_snapshot(struct drain *drain, struct member *member) {
  const struct readings *readings = member->readings;
  bool is_fresh = readings && readings->count &&
                  readings->process[readings->count - 1].until >= drain->copy_began;
  if (!is_fresh && !member->has_ended && !drain->is_late && !LOAD(member->buffer->header->ending) &&
      member_lives(drain, member))
    take_reading(drain, member, true);
}

/* Feeding. The cursor has the time of the last reading that the trace has, and how many it has of
 * that time. */

struct batch {
  const struct drain *drain;
  struct cursor *cursor;
  struct piece *piece;
  struct text *text;
  uint64_t time, rank; /* Of the reading before, written or not. */
  bool is_full;
};

static void put(struct batch *batch, uint8_t id, const void *fields, size_t size) {
  const struct drain *drain = batch->drain;
  struct piece *piece = batch->piece;
  uint64_t until = *(const uint64_t *)fields;
  if (!until || until < batch->time)
    return;
  batch->rank = until == batch->time ? batch->rank + 1 : 1;
  batch->time = until;
  batch->is_full |=
      piece->events && batch->text->length + 9 + size > (drain->settings.packet_limit / 2 ?: 65536);
  if (batch->is_full || until < batch->cursor->packet ||
      (until == batch->cursor->packet && batch->rank <= batch->cursor->offset))
    return;
  piece->events++;
  text_add_bytes(batch->text, &id, 1);
  text_add_bytes(batch->text, &piece->time_end, sizeof piece->time_end);
  text_add_bytes(batch->text, fields, size);
  batch->cursor->packet = until;
  batch->cursor->offset = batch->rank;
}

/* The fields are as metadata_state_stream() declares them. */
void usage_next(struct drain *drain, const struct member *member, uint64_t time,
                struct cursor *cursor, struct piece *piece, struct text *text) {
  const struct buffer_header *header = member->buffer->header;
  const struct readings *readings = member->readings;
  struct batch batch = {.drain = drain, .cursor = cursor, .piece = piece, .text = text};
  bool is_ending = LOAD_ACQUIRE(header->ending);
  if (!readings && !is_ending)
    return;
  piece->time_begin = piece->time_end = larger(piece->time_end, time);
  struct thread_usage first = header->first_thread, last = header->last_thread;
  struct resources final = header->last_usage;
  put(&batch, STATE_THREAD_USAGE, &first, sizeof first);
  for (size_t i = 0; readings && i < readings->count; i++)
    put(&batch, STATE_USAGE, &readings->process[i], sizeof final);
  for (size_t at = 0; readings && at + sizeof first <= readings->threads.length; at += sizeof first)
    put(&batch, STATE_THREAD_USAGE, readings->threads.bytes + at, sizeof first);
  if (is_ending) {
    put(&batch, STATE_THREAD_USAGE, &last, sizeof last);
    put(&batch, STATE_USAGE, &final, sizeof final);
  }
}
