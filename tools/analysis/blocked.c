/* Makes rows of the open calls; see blocked.h. */
#include "tools/analysis/blocked.h"

const struct column blocked_columns[] = {
    [BLOCKED_TIME] = {"wait_ns", "time", CELL_TIME, IN_TEXT},
    [BLOCKED_PID] = {"pid", "pid", CELL_ID, IN_TEXT_IF_SEVERAL},
    [BLOCKED_TID] = {"tid", "tid", CELL_ID, IN_TEXT},
    [BLOCKED_THREAD] = {"thread", "thread", CELL_TEXT, IN_TEXT},
    [BLOCKED_CALL] = {"call", "call", CELL_TEXT, IN_TEXT},
    [BLOCKED_OBJECT] = {"object", "on", CELL_TEXT, IN_TEXT},
    [BLOCKED_HOLDER] = {"holder", "holder", CELL_TEXT, IN_JSON_ONLY},
    [BLOCKED_HOLDER_TID] = {"holder_tid", "holder's tid", CELL_ID, IN_JSON_ONLY},
    [BLOCKED_LAST_HOLDER_TID] = {"last_holder_tid", "last holder's tid", CELL_ID, IN_JSON_ONLY},
    [BLOCKED_HELD_BY] = {"held_by", "held by", CELL_TEXT, IN_TEXT},
    [BLOCKED_FUNCTION] = {"function", "function", CELL_TEXT, IN_JSON_ONLY},
    [BLOCKED_STACK] = {"stack", "in", CELL_STACK, IN_TEXT},
    {0},
};

const struct column deadlock_columns[] = {
    [DEADLOCK_TIME] = {"wait_ns", "time", CELL_TIME, IN_TEXT},
    [DEADLOCK_PID] = {"pid", "pid", CELL_ID, IN_TEXT},
    [DEADLOCK_CYCLE] = {"cycle", "cycle", CELL_TEXT, IN_TEXT},
    [DEADLOCK_LOCKS] = {"locks", "locks", CELL_TABLE, IN_JSON_ONLY},
    [DEADLOCK_THREADS] = {"threads", "threads", CELL_TABLE, IN_JSON_ONLY},
    {0},
};

const struct column name_column[] = {{"name", "name", CELL_TEXT, IN_TEXT}, {0}};

static const char *holder_label(struct analysis *analysis, const struct open_call *call) {
  return analysis_text(analysis, "%s%s %u", call->holder_is_certain ? "" : "last seen: ",
                       call->holder ? call->holder->name : "thread", call->holder_tid);
}

static const char *object_of(struct analysis *analysis, const struct open_call *call) {
  return call->joins && call->holder_tid ? holder_label(analysis, call) : call->object;
}

void blocked_cells(struct analysis *analysis, const struct open_call *call,
                   struct cell cells[BLOCKED_COLUMNS]) {
  size_t place;
  bool is_held = call->holder_tid && !call->joins;
  const struct cell row[BLOCKED_COLUMNS] = {
      number_unless(!call->name, call->wait_ns),
      id_cell(call->thread->process->pid),
      id_cell(call->thread->tid),
      text_cell(call->thread->name),
      text_cell(call->name),
      text_cell(object_of(analysis, call)),
      text_cell(call->holder_is_certain && call->holder ? call->holder->name : NULL),
      id_cell(call->holder_is_certain ? call->holder_tid : -1LL),
      id_cell(is_held ? call->holder_tid : -1LL),
      text_cell(is_held ? holder_label(analysis, call) : NULL),
      text_cell(call->line ? frame_label(analysis, stack_site(analysis, call->line, &place))
                           : NULL),
      stack_cell(call->line)};
  memcpy(cells, row, sizeof row);
}

static void add_call(struct analysis *analysis, struct table *table, const struct open_call *call) {
  struct cell cells[BLOCKED_COLUMNS];
  blocked_cells(analysis, call, cells);
  table_add(table, cells);
  table_tag(table, call);
}

void fill_blocked(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct open_call, call, analysis->open_calls)
    if (call->is_blocked)
      add_call(analysis, table, call);
}

struct cycle {
  const struct process *process;
  struct table *locks, *threads;
  const char *text;
  uint64_t wait_ns; /* Since its last thread began to wait. */
  bool is_over;
};

static void add_to_cycle(struct analysis *analysis, struct cycle *cycle,
                         const struct open_call *call) {
  enum { MOST_IN_TEXT = 16 };
  const char *object = object_of(analysis, call) ?: "?";
  add_call(analysis, cycle->threads, call);
  if (!call->joins)
    ADD_ROW(cycle->locks, text_cell(object));
  if (call->wait_ns < cycle->wait_ns)
    cycle->wait_ns = call->wait_ns;
  if (cycle->threads->count <= MOST_IN_TEXT)
    cycle->text = analysis_text(
        analysis, "%s%s%s %lld %s %s%s%s", cycle->text, *cycle->text ? "; " : "",
        call->thread->name, (long long)call->thread->tid, call->joins ? "joins" : "waits for",
        object, call->joins ? "" : ", held by ", call->joins ? "" : holder_label(analysis, call));
}

/* The drain has found the cycles, and numbered them in each look. One is no deadlock if any of its
 * calls returned after all. */
void fill_deadlocks(struct analysis *analysis, struct table *table) {
  struct dict cycles = {0};
  DICT_EACH(const struct open_call, call, analysis->open_calls) {
    if (!call->deadlock)
      continue;
    const uint64_t key[] = {(uintptr_t)call->thread->process, call->seen_ns, call->deadlock};
    bool fresh;
    struct cycle *cycle = dict_get(&cycles, key, sizeof key, sizeof *cycle, &fresh);
    if (fresh)
      *cycle = (struct cycle){call->thread->process, table_new(name_column),
                              table_new(blocked_columns), "", .wait_ns = UINT64_MAX};
    cycle->is_over |= !call->is_blocked;
    add_to_cycle(analysis, cycle, call);
  }
  DICT_EACH(struct cycle, cycle, cycles) {
    if (cycle->is_over) {
      table_free(cycle->locks);
      table_free(cycle->threads);
      continue;
    }
    ADD_ROW(table, number_cell(cycle->wait_ns), id_cell(cycle->process->pid),
            text_cell(cycle->text), table_cell(cycle->locks), table_cell(cycle->threads));
    table_tag(table, cycle->process);
  }
  dict_free(&cycles);
}

bool blocked_shows_trouble(const struct analysis *analysis) {
  DICT_EACH(const struct open_call, call, analysis->open_calls)
    if (call->is_blocked &&
        (call->deadlock || (call->category != CATEGORY_IDLE && call->wait_ns >= 1000000000)))
      return true;
  return false;
}
