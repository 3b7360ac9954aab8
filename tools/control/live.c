/* Joins what a buffer says of a process with what /proc does; see live.h. */
#include "tools/control/live.h"

#include <stdlib.h>
#include <time.h>

#include "libctftrace/ctf/description.h"
#include "libctftrace/ring/catalog.h"
#include "libctftrace/ring/cells.h"
#include "libctftrace/ring/waits.h"
#include "libctftrace/session/requests.h"
#include "tools/control/tracees.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

enum { DEPTH_MAX = 128 };

struct look {
  struct live *live;
  struct live before;
  struct map nested;

  /* Of the buffer at hand. */
  struct live_process *process;
  struct buffer *buffer;
  struct clock_pair now;
  uint64_t frequency, catalog_end;
};

/* A check of the clock stores its result, so it is made on a copy. */
static void read_clock(struct look *look, const struct found_buffer *found) {
  struct trace_clock clock =
      found->recording ? found->recording->page->clock : found->buffer.header->clock;
  clock_join(&clock);
  clock_check(&clock);
  look->frequency = clock_frequency(&clock);
  look->now = clock_read_pair(&clock);
}

static uint64_t age_ns(const struct look *look, uint64_t ticks) {
  return ticks_to_ns(look->now.ticks - smaller(ticks, look->now.ticks), look->frequency);
}

/* The catalog. The fields of notes are as metadata_state_stream() declares them. */

struct __attribute__((packed)) module_note {
  uint8_t event;
  uint64_t time, start, end, bias;
  char texts[]; /* The build id and the path. */
};

struct __attribute__((packed)) stack_note {
  uint8_t event;
  uint64_t time;
  uint32_t id;
  uint16_t depth;
  uint64_t frames[];
};

static void add_module(const struct look *look, const struct record *record) {
  const struct module_note *note = (const void *)record->bytes;
  size_t size = record->size - sizeof *note, id_length = strnlen(note->texts, size);
  if (id_length == size)
    return;
  const char *path = note->texts + id_length + 1;
  struct dict *names = &look->live->names;
  struct identity identity = {dict_text(names, path, strnlen(path, size - id_length - 1)),
                              dict_text(names, note->texts, id_length),
                              (int64_t)(look->now.wall_ns - age_ns(look, note->time)),
                              look->process->kept.pid};
  space_add_module(look->live->symbols, look->process->kept.space, note->start, note->end,
                   note->bias, identity);
}

static void read_catalog(struct look *look) {
  struct live_memory *kept = &look->process->kept;
  uint64_t end = look->catalog_end = catalog_end(look->buffer);
  struct record record;
  for (uint64_t offset = kept->catalog_read;
       catalog_next(look->buffer, end, &kept->catalog_read, &record); offset = kept->catalog_read) {
    struct class_record class;
    const char *description = record_class(look->buffer, end, &record, &class);
    if (description && description_valid(description)) {
      char name[DESCRIPTION_MAX_NAME];
      description_name(description, name);
      map_put(&kept->classes, class.id * CHANNEL_COUNT + class.channel + 1ULL)->pointer =
          (void *)dict_string(&look->live->names, name);
    } else if (record.kind == RECORD_NOTE && record.size > sizeof(struct stack_note)) {
      if (*record.bytes == STATE_STACK)
        map_put(&kept->stacks, ((const struct stack_note *)record.bytes)->id + 1ULL)->value =
            offset;
      else if (*record.bytes == STATE_MODULE && record.size > sizeof(struct module_note))
        add_module(look, &record);
    }
  }
}

static const struct stack *stack_of(const struct look *look, const struct open_call *call) {
  const struct live_process *process = look->process;
  uint64_t frames[DEPTH_MAX] = {call->caller};
  size_t depth = call->caller != 0;
  const struct map_entry *entry =
      call->stack ? map_find(&process->kept.stacks, call->stack + 1ULL) : NULL;
  struct record record;
  if (entry && catalog_next(look->buffer, look->catalog_end, &(uint64_t){entry->value}, &record) &&
      record.size > sizeof(struct stack_note)) {
    depth = smaller((record.size - sizeof(struct stack_note)) / sizeof *frames, DEPTH_MAX);
    memcpy(frames, record.bytes + sizeof(struct stack_note), depth * sizeof *frames);
  }
  return depth ? space_stack(look->live->symbols, process->kept.space, process->name, frames, depth)
               : NULL;
}

/* Calls and descriptors */

/* The catalog is read second, so that it has the class and the stack of each call. */
static void read_calls(struct look *look) {
  struct live_process *process = look->process;
  uint32_t threads = activity_count(look->buffer->header);
  struct wait *waits = must_have(calloc((size_t)threads * CALL_DEPTH + 1, sizeof *waits));
  uint32_t count = waits_read(look->buffer->header, threads, waits);
  read_catalog(look);
  process->calls = must_have(calloc(count + 1, sizeof *process->calls));
  for (const struct wait *wait = waits; wait < waits + count; wait++) {
    const char *name = map_pointer(&process->kept.classes, wait->call.class + 1ULL);
    if (name)
      process->calls[process->call_count++] = (struct live_call){wait->call.began,
                                                                 wait->call.object,
                                                                 wait->tid,
                                                                 wait->holder,
                                                                 wait->deadlock,
                                                                 wait->is_certain,
                                                                 name,
                                                                 age_ns(look, wait->call.began),
                                                                 stack_of(look, &wait->call)};
  }
  free(waits);
}

static void read_descriptors(const struct look *look) {
  struct live_process *process = look->process;
  uint64_t first_began = UINT64_MAX;
  for (size_t i = 0; i < process->call_count; i++)
    first_began = smaller(first_began, process->calls[i].began);
  struct cells cells = cells_map(look->buffer, cells_count(look->buffer));
  struct text name = {0};
  for (uint32_t i = 0; i < cells.count && process->call_count; i++) {
    struct descriptor_cell cell = cell_copy(&cells, i);
    bool is_open = cell_use(cell.state) == CELL_OPEN;
    if (cell.fd < 0 ||
        (!is_open && (cell_use(cell.state) != CELL_CLOSED || cell.until < first_began)))
      continue;
    text_cut(&name, 0);
    if (!cell_add_name(&name, &cells, cell) || name.failed ||
        !cell_is_unchanged(&cells, i, cell.state))
      continue;
    struct map_entry *entry = map_put(&process->descriptors, cell.fd + 1ULL);
    struct live_descriptor *descriptor = must_have(calloc(1, sizeof *descriptor + name.length + 1));
    *descriptor = (struct live_descriptor){entry->pointer, cell.since,
                                           is_open ? UINT64_MAX : cell.until, cell.kind};
    memcpy(descriptor->name, name.bytes, name.length);
    entry->pointer = descriptor;
  }
  text_free(&name);
  cells_unmap(look->buffer, &cells);
}

const struct live_descriptor *live_descriptor(const struct live_process *process, int32_t fd,
                                              uint64_t began) {
  const struct live_descriptor *latest = NULL;
  for (const struct live_descriptor *each = map_pointer(&process->descriptors, fd + 1ULL); each;
       each = each->next)
    if (each->since <= began && began <= each->until && (!latest || each->since > latest->since))
      latest = each;
  return latest;
}

/* Threads */

static void add_thread(struct live_process *process, struct live_thread thread) {
  GROWN(process->threads, process->thread_capacity, process->thread_count) = thread;
  process->thread_count++;
}

/* A thread that has started since the last look had used no CPU then. */
static void read_thread(pid_t tid, void *context) {
  struct look *look = context;
  struct live_thread thread = {.tid = tid, .inner_tid = tid, .cpu_share = -1};
  if (!proc_read_thread(look->process->kept.pid, tid, &thread.seen))
    return;
  thread.seen_ns = now_on(CLOCK_BOOTTIME);
  const uint64_t key[] = {tid, thread.seen.started_ns}, last_ns = look->before.looked_ns;
  const struct live_thread *known = dict_find(&look->before.threads, key, sizeof key);
  struct live_thread before = known ? *known : (struct live_thread){.seen_ns = last_ns};
  if (look->process->kept.is_nested)
    thread.inner_tid = known ? known->inner_tid : proc_inner_id(tid, NULL);
  if ((known || (last_ns && thread.seen.started_ns >= last_ns)) &&
      thread.seen.cpu_ns >= before.seen.cpu_ns && thread.seen_ns > before.seen_ns) {
    uint64_t passed_ns = thread.seen_ns - before.seen_ns;
    thread.cpu_share =
        (double)smaller(thread.seen.cpu_ns - before.seen.cpu_ns, passed_ns) / (double)passed_ns;
  }
  *(struct live_thread *)dict_get(&look->live->threads, key, sizeof key, sizeof thread, NULL) =
      thread;
  add_thread(look->process, thread);
}

/* Without /proc, the threads that have made a traced call are all that can be seen. */
static void read_activities(const struct look *look) {
  const struct activity *activities = buffer_activities(look->buffer->header);
  for (uint32_t i = 0, count = activity_count(look->buffer->header); i < count; i++) {
    uint32_t tid = LOAD(activities[i].tid);
    struct live_thread thread = {.tid = (pid_t)tid, .inner_tid = tid, .cpu_share = -1};
    copy_shared_text(thread.seen.name, activities[i].name, sizeof thread.seen.name);
    if (LOAD(activities[i].pthread))
      add_thread(look->process, thread);
  }
}

/* Processes */

/* A buffer's own name and its recording's secret are the same under any root. */
static const char *mapping_of(const struct found_buffer *found) {
  const char *last = strrchr(found->name, '/');
  return last ? memrchr(found->name, '/', last - found->name) ?: last : "/SYSV";
}

static bool read_process(struct found_buffer *found, void *context) {
  struct look *look = context;
  const struct buffer_header *header = found->buffer.header;
  if (!found->lives || LOAD(header->finished))
    return false;
  const uint64_t key[] = {header->token, header->serial, header->process.pid,
                          header->process.start_time};
  bool fresh;
  struct live_process *before = dict_find(&look->before.processes, key, sizeof key);
  struct live_process *process =
      dict_get(&look->live->processes, key, sizeof key, sizeof *process, &fresh);
  if (!fresh)
    return false;
  process->inner_pid = header->process.pid;
  process->threads_unseen = LOAD(header->threads_unseen);
  char name[NAME_SIZE];
  copy_shared_text(name, header->process.name, sizeof name);
  process->name = dict_string(&look->live->names, name);
  struct live_memory *kept = &process->kept;
  if (before) {
    *kept = before->kept;
    before->kept = (struct live_memory){0};
  } else {
    kept->space = space_new();
    kept->pid = proc_find(process->inner_pid, mapping_of(found), &look->nested);
    proc_inner_id(kept->pid, &kept->is_nested);
  }
  look->process = process;
  look->buffer = &found->buffer;
  /* In this order, no call is made longer than it was, and each call's thread is listed. */
  read_clock(look, found);
  read_calls(look);
  read_descriptors(look);
  if (kept->pid)
    proc_list(kept->pid, read_thread, look);
  else
    read_activities(look);
  return false;
}

static void free_look(struct live *live) {
  DICT_EACH(struct live_process, process, live->processes) {
    const struct map *fds = &process->descriptors;
    for (size_t i = 0; i < fds->size; i++)
      for (struct live_descriptor *each = fds->entries[i].key ? fds->entries[i].pointer : NULL,
                                  *next;
           each; each = next) {
        next = each->next;
        free(each);
      }
    map_free(&process->descriptors);
    map_free(&process->kept.classes);
    map_free(&process->kept.stacks);
    space_free(process->kept.space);
    free(process->threads);
    free(process->calls);
  }
  dict_free(&live->processes);
  dict_free(&live->threads);
}

void live_start(struct live *live, struct symbols *symbols, const char *operand) {
  struct tracees tracees = {0};
  if (operand)
    tracees_require(&tracees, operand);
  *live = (struct live){symbols, .pid = tracees.pid};
  tracees_close(&tracees);
}

int live_look(struct live *live) {
  struct look look = {live, .before = *live};
  live->processes = live->threads = (struct dict){0};
  live->looked_ns = now_on(CLOCK_BOOTTIME);
  int error = 0;
  if (live->pid)
    error = tracees_visit(live->pid, read_process, &look);
  else
    buffers_visit(0, NULL, read_process, &look);
  free_look(&look.before);
  map_free(&look.nested);
  return error;
}

void live_free(struct live *live) {
  free_look(live);
  dict_free(&live->names);
}
