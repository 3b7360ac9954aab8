/* Makes open calls of those in a look, as open_calls.c does of those in a trace; see top.h. */
#include "tools/analysis/top.h"

#include <stdlib.h>

#include "tools/analysis/handlers.h"
#include "tools/util/message.h"

static const struct column own_columns[] = {
    [TOP_CPU] = {"cpu_percent", "cpu%", CELL_REAL, IN_TEXT},
    [TOP_CPU_TIME] = {"cpu_ns", "cpu time", CELL_TIME, IN_JSON_ONLY},
    [TOP_STATE] = {"state", "s", CELL_TEXT, IN_TEXT},
    [TOP_PROGRAM] = {"program", "program", CELL_TEXT, IN_JSON_ONLY},
};

struct row {
  struct thread thread;
  const struct live_thread *live;
  struct open_call *call; /* The innermost that is not hidden, or NULL. */
};

static struct row *row_of(const struct top *top, const struct live_process *process, uint32_t tid) {
  const uint64_t key[] = {(uintptr_t)process, tid};
  return dict_find(&top->analysis.threads, key, sizeof key);
}

static void name_object(struct top *top, const struct live *live,
                        const struct live_process *process, const struct live_call *seen,
                        struct open_call *call) {
  struct analysis *analysis = &top->analysis;
  struct call_object object = open_call_describe(analysis, call, seen->name, seen->object);
  if (object.lock)
    call->object = lock_name(analysis, space_place(live->symbols, process->kept.space, object.lock),
                             object.lock);
  for (int i = 0; i < 2; i++) {
    int32_t fd = object.fds[i];
    const struct live_descriptor *known = fd < 0 ? NULL : live_descriptor(process, fd, seen->began);
    if (known)
      call->files[i] = file_of_kind(analysis, known->kind, known->name, strlen(known->name));
    else if (fd >= 0)
      call->files[i] = file_with_no_name(analysis, process->name, fd);
  }
  open_call_name_files(analysis, call);
}

static void add_call(struct top *top, const struct live *live, const struct live_process *process,
                     const struct live_call *seen) {
  struct row *row = row_of(top, process, seen->tid);
  if (!row)
    return;
  const struct row *holder = row_of(top, process, seen->holder);
  struct open_call *call =
      dict_get(&top->analysis.open_calls, &seen, sizeof(void *), sizeof *call, NULL);
  /* A holder that has ended in a container has no tid out here. */
  uint32_t lost_holder = process->kept.is_nested ? 0 : seen->holder;
  *call = (struct open_call){.thread = &row->thread,
                             .line = seen->stack,
                             .holder = holder ? &holder->thread : NULL,
                             .holder_tid = holder ? holder->thread.tid : lost_holder,
                             .holder_is_certain = seen->is_certain && (holder || lost_holder),
                             .deadlock = seen->deadlock,
                             .is_blocked = true,
                             .wait_ns = seen->duration_ns};
  name_object(top, live, process, seen, call);
  if (row->call)
    open_call_note_nesting(row->call, call);
  if (!call->is_hidden)
    row->call = call;
}

static void add_note(struct top *top, const struct process *process, const char *text) {
  const char *note =
      analysis_text(&top->analysis, "%s (%lld) %s", process->name, (long long)process->pid, text);
  ADD_ROW(top->notes, text_cell(note));
}

static void add_process(struct top *top, const struct live *live, const struct live_process *seen) {
  struct analysis *analysis = &top->analysis;
  struct process *process =
      dict_get(&analysis->processes, &seen, sizeof(void *), sizeof *process, NULL);
  *process = (struct process){.pid = seen->kept.pid ?: (pid_t)seen->inner_pid, .name = seen->name};
  for (const struct live_thread *thread = seen->threads;
       thread < seen->threads + seen->thread_count; thread++) {
    const uint64_t key[] = {(uintptr_t)seen, thread->inner_tid};
    struct row *row = dict_get(&analysis->threads, key, sizeof key, sizeof *row, NULL);
    *row = (struct row){{.process = process, .tid = thread->tid, .name = thread->seen.name},
                        .live = thread};
  }
  for (size_t i = 0; i < seen->call_count; i++)
    add_call(top, live, seen, &seen->calls[i]);
  top->processes++;
  if (!seen->kept.pid)
    add_note(top, process,
             "is not in this /proc: its CPU use is not known, and it has its own pid and tids");
  if (seen->threads_unseen)
    add_note(top, process, "has had more threads than its buffer has room for: some show no call");
}

static long percent_of(const struct row *row) {
  return row->live->cpu_share < 0 ? -1 : (long)(100 * row->live->cpu_share + 0.5);
}

static int compare_rows(const void *left, const void *right) {
  int64_t keys[2][5];
  for (int i = 0; i < 2; i++) {
    const struct row *row = *(const struct row *const *)(i ? right : left);
    const struct open_call *call = row->call;
    const int64_t key[] = {percent_of(row) > 0 ? -percent_of(row) : 0,
                           call ? call->category == CATEGORY_IDLE ? 2 : 0 : 1,
                           call ? -(int64_t)call->wait_ns : 0, row->thread.process->pid,
                           row->thread.tid};
    memcpy(keys[i], key, sizeof key);
  }
  for (int i = 0; i < 5; i++)
    if (keys[0][i] != keys[1][i])
      return keys[0][i] < keys[1][i] ? -1 : 1;
  return 0;
}

static void add_row(struct top *top, const struct row *row) {
  const struct proc_thread *seen = &row->live->seen;
  struct cell cells[TOP_BLOCKED + BLOCKED_COLUMNS] = {
      [TOP_CPU] = percent_of(row) < 0 ? (struct cell){0} : real_cell(percent_of(row)),
      [TOP_CPU_TIME] = number_unless(!seen->state, seen->cpu_ns),
      [TOP_STATE] =
          text_cell(seen->state ? analysis_text(&top->analysis, "%c", seen->state) : NULL),
      [TOP_PROGRAM] = text_cell(row->thread.process->name)};
  blocked_cells(&top->analysis, row->call ?: &(struct open_call){.thread = &row->thread},
                cells + TOP_BLOCKED);
  table_add(top->threads, cells);
}

void top_build(struct top *top, const struct live *live) {
  *top = (struct top){.analysis.symbols = live->symbols};
  memcpy(top->columns, own_columns, sizeof own_columns);
  memcpy(top->columns + TOP_BLOCKED, blocked_columns, BLOCKED_COLUMNS * sizeof *blocked_columns);
  top->threads = table_new(top->columns);
  top->deadlocks = table_new(deadlock_columns);
  top->notes = table_new(name_column);
  DICT_EACH(const struct live_process, process, live->processes)
    if (process->thread_count)
      add_process(top, live, process);
  fill_deadlocks(&top->analysis, top->deadlocks);

  const struct dict *threads = &top->analysis.threads;
  const struct row **rows = must_have(calloc(threads->count + 1, sizeof(void *)));
  for (size_t i = 0; i < threads->count; i++)
    rows[i] = threads->records[i];
  qsort(rows, threads->count, sizeof(void *), compare_rows);
  for (size_t i = 0; i < threads->count; i++)
    add_row(top, rows[i]);
  free(rows);
}

void top_free(struct top *top) {
  table_free(top->threads);
  table_free(top->deadlocks);
  table_free(top->notes);
  dict_free(&top->analysis.texts);
  dict_free(&top->analysis.files);
  dict_free(&top->analysis.processes);
  dict_free(&top->analysis.threads);
  dict_free(&top->analysis.open_calls);
}
