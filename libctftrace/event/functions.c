/* Applies conditions to whole calls; see functions.h.
 *
 * Most conditions are settled by the function alone, once for each function. Any other call is kept
 * until its exit. The kept calls belong to the process, as a coroutine may change threads. */
#include "libctftrace/event/functions.h"

#include <errno.h>

#include "common/base/table.h"
#include "common/elf/function_name.h"
#include "common/elf/peek.h"
#include "common/rules/rules_calls.h"
#include "libctftrace/stacks/function_table.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/durations.h"
#include "libctftrace/state/process.h"

uint32_t ctftrace_hook_function_work = HOOKS_UNBOUND;

/* Rules */

enum { QUESTIONS = 4, WRITES = WRITE_ENTRY | WRITE_EXIT, OF_ENTRY = WRITE_ENTRY | TRIGGER_ENTRY };

/* Never changed or freed, since hooks read it with no lock. Equal rules share one. */
struct call_rules {
  struct rules lists[2];                 /* For writing, and for triggering. */
  struct rule_choice choices[QUESTIONS]; /* For each of the four bits that can be due. */
  uint32_t number;
  const struct call_rules *earlier;
};

static const struct call_rules *in_force, *latest;
static uint32_t changes; /* A call that was kept before a change may have returned unseen. */

static bool is_same(const struct rules *a, const struct rules *b) {
  return a->count == b->count && a->node_count == b->node_count &&
         a->strings_used == b->strings_used && !memcmp(a->strings, b->strings, a->strings_used) &&
         !memcmp(a->rule, b->rule, a->count * sizeof *a->rule) &&
         !memcmp(a->node, b->node, a->node_count * sizeof *a->node);
}

static const struct call_rules *lasting_copy(const struct rules *events,
                                             const struct rules *triggers,
                                             const struct rule_choice *choices) {
  for (const struct call_rules *known = latest; known; known = known->earlier)
    if (is_same(&known->lists[0], events) && is_same(&known->lists[1], triggers))
      return known;
  struct call_rules *copy = arena_alloc(&process.arena, sizeof *copy);
  if (!copy)
    return NULL;
  memcpy(&copy->lists[0], events, sizeof *events);
  memcpy(&copy->lists[1], triggers, sizeof *triggers);
  memcpy(copy->choices, choices, sizeof copy->choices);
  copy->number = latest ? latest->number + 1 : 1;
  copy->earlier = latest;
  return latest = copy;
}

bool functions_take_rules(const char *event_name, const struct rules *events,
                          const struct rules *triggers) {
  static uint32_t epoch;
  if (!is_function_event(event_name))
    return false;
  struct rule_choice choices[QUESTIONS];
  bool is_conditional = false;
  for (int i = 0; i < QUESTIONS; i++) {
    choices[i] = rules_choose_call(i < 2 ? events : triggers, i % 2);
    is_conditional |= choices[i].conditional != 0;
  }
  const struct call_rules *rules = is_conditional ? lasting_copy(events, triggers, choices) : NULL;
  if (rules != in_force || epoch != process.epoch)
    STORE(changes, changes + 1);
  epoch = process.epoch;
  STORE_RELEASE(in_force, rules);
  if (rules)
    __atomic_fetch_or(&ctftrace_hook_function_work, HOOKS_JUDGE, __ATOMIC_RELAXED);
  else
    __atomic_fetch_and(&ctftrace_hook_function_work, ~HOOKS_JUDGE, __ATOMIC_RELAXED);
  /* With no memory for the copy, too many events are better than a silent loss. */
  return is_conditional;
}

/* Verdicts */

struct verdicts {
  uint8_t accepted, undecided;
};

struct subject {
  struct call_facts facts;
  struct module *module;
  struct function_symbol *symbol;
  bool is_named;
  char name[FUNCTION_NAME_SIZE];
};

static const char *name_of(struct call_facts *facts) {
  struct subject *subject = (struct subject *)facts;
  if (!subject->symbol) {
    if (subject->module)
      function_table_complain(subject->module);
    return NULL;
  }
  if (!subject->is_named)
    function_name_of(subject->symbol->symbol, subject->name);
  subject->is_named = true;
  return subject->name;
}

/* Settles what it can of the undecided. A function that lacks only its name is written. */
static struct verdicts judge(const struct call_rules *rules, struct subject *subject,
                             struct verdicts known) {
  for (unsigned i = 0, bit = 1; i < QUESTIONS; i++, bit *= 2) {
    if (!(known.undecided & bit))
      continue;
    enum truth verdict = call_judge(&rules->lists[i / 2], rules->choices[i], &subject->facts);
    if (verdict == PERHAPS && subject->facts.lacks_facts)
      continue;
    known.undecided &= ~bit;
    if (verdict == YES || (verdict == PERHAPS && bit & WRITES))
      known.accepted |= bit;
  }
  return known;
}

static struct verdicts judge_function(const struct call_rules *rules, struct subject *subject,
                                      const struct function_call *call) {
  int saved_errno = errno;
  subject->facts = (struct call_facts){call, .name = name_of};
  subject->is_named = false;
  subject->module = module_at(call->function);
  subject->symbol = subject->module ? function_symbol_at(subject->module, call->function) : NULL;
  errno = saved_errno;
  uint32_t memo = subject->symbol ? LOAD(subject->symbol->memo) : 0;
  if (memo >> 8 == rules->number)
    return (struct verdicts){memo & 15, memo >> 4 & 15};
  struct verdicts verdicts = judge(rules, subject, (struct verdicts){0, 15});
  if (subject->symbol)
    STORE(subject->symbol->memo, rules->number << 8 | verdicts.undecided << 4 | verdicts.accepted);
  return verdicts;
}

/* Kept calls */

struct list_entry {
  table_key key;
  struct call_list *list;
};

static struct call_list *list_of(struct call_index *index, uint64_t key, bool needs_room) {
  enum { LISTS_MAX = 1 << 20 };
  static struct table *lists;
  (void)index;
  struct list_entry *entry = table_find(&lists, sizeof *entry, key);
  struct call_list *list = entry ? LOAD_ACQUIRE(entry->list) : NULL;
  if (!needs_room || (list && list->count < list->capacity))
    return list;
  process_lock();
  entry = table_find(&lists, sizeof *entry, key)
              ?: table_add(&lists, &(struct list_entry){key, NULL}, sizeof *entry, LISTS_MAX);
  void *memory = entry ? arena_alloc(&process.arena, call_list_next_size(list)) : NULL;
  list = memory ? call_list_move(list, memory) : NULL;
  if (list)
    STORE_RELEASE(entry->list, list);
  process_unlock();
  return list;
}

static struct call_index kept = {list_of, NULL};

/* On x86 a frame ends with its return address. The search stays in one page, so it may stop short.
 */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t
frame_end(const struct function_call *call) {
  const uintptr_t *word = (const uintptr_t *)(uintptr_t)call->sp;
#if defined(__x86_64__) && defined(__LP64__)
  while (!process.is_watched && (uintptr_t)word % PEEK_BLOCK && *word != call->call_site)
    word++;
#endif
  return (uintptr_t)word;
}

unsigned ctftrace_hook_function_entry(struct function_call *call) {
  const struct call_rules *rules = LOAD_ACQUIRE(in_force);
  struct subject subject;
  if (!rules)
    return WRITE_ENTRY;
  struct verdicts verdicts = judge_function(rules, &subject, call);
  if (verdicts.undecided) {
    subject.facts.has_entry = true;
    verdicts = judge(rules, &subject, verdicts);
    call->tag = (uint64_t)LOAD(changes) << 8 | verdicts.undecided << 4 | verdicts.accepted;
    call->start = duration_now();
    calls_drop_over(&kept, call, frame_end(call));
    if (!calls_enter(&kept, call))
      count_lost(LOAD(process.epoch));
  }
  return verdicts.accepted & OF_ENTRY;
}

unsigned ctftrace_hook_function_exit(struct function_call *call, uint64_t *duration) {
  const struct call_rules *rules = LOAD_ACQUIRE(in_force);
  struct subject subject;
  if (!rules)
    return WRITE_EXIT;
  struct verdicts verdicts = judge_function(rules, &subject, call);
  if (!verdicts.undecided || !calls_leave(&kept, call) || call->tag >> 8 != LOAD(changes))
    return verdicts.accepted & ~OF_ENTRY;
  verdicts = (struct verdicts){call->tag & 15 & ~OF_ENTRY, call->tag >> 4 & 15};
  subject.facts.has_entry = subject.facts.has_duration = true;
  subject.facts.duration = *duration = duration_between(call->start, duration_now());
  return judge(rules, &subject, verdicts).accepted | IS_TIMED;
}

void ctftrace_hook_function_trigger(unsigned due) {
  drain_trigger_snapshot(due & TRIGGER_EXIT ? "event " FUNCTION_EXIT_EVENT
                                            : "event " FUNCTION_ENTRY_EVENT);
}
