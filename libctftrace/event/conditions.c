/* Evaluates the conditions of rules; see conditions.h. */
#include "libctftrace/event/conditions.h"

#include "common/base/sys.h"
#include "common/format/constants.h"
#include "libctftrace/ctf/known.h"
#include "libctftrace/event/space.h"
#include "libctftrace/session/requests.h"

/* Where the first `size` bytes of memory lie in a 64-bit number. */
static unsigned shift_of(unsigned size) {
  return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 64 - 8 * size : 0;
}

static uint64_t mask_of(unsigned size) {
  return UINT64_MAX >> (64 - 8 * size) << shift_of(size);
}

static bool integer_test(const struct rule_node *node, const struct field_place *place,
                         struct prefilter *test) {
  uint64_t all = UINT64_MAX >> (64 - 8 * place->size), value = node->u;
  uint64_t most = all >> place->is_signed, least = place->is_signed ? ~most : 0, first, last;
  if (node->kind == RULE_SIGNED ? !place->is_signed || value - least > all
                                : node->kind != RULE_UNSIGNED || value > most)
    return false;
  switch (node->op) {
  case RULE_EQ:
    first = last = value;
    break;
  case RULE_NE:
    first = value + 1, last = value - 1;
    break;
  case RULE_GE:
    first = value, last = most;
    break;
  case RULE_GT:
    first = value + 1, last = most;
    break;
  case RULE_LE:
    first = least, last = value;
    break;
  case RULE_LT:
    first = least, last = value - 1;
    break;
  default:
    return false;
  }
  unsigned shift = shift_of(place->size);
  *test = (struct prefilter){
      .mask = all << shift, .low = first << shift, .span = ((last - first) & all) << shift};
  return true;
}

static bool text_test(const struct rule_node *node, const char *literal, struct prefilter *test) {
  /* A text may be tested before CTFTRACE_SUBSTITUTE has taken the place of a NUL. */
  size_t size =
      smaller(strcspn(literal, node->op == RULE_GLOB ? "*?\\\x1a" : "\x1a"), sizeof test->low);
  if (!size || (node->op != RULE_GLOB && node->op != RULE_EQ))
    return false;
  *test = (struct prefilter){.mask = mask_of(size)};
  memcpy(&test->low, literal, size);
  return true;
}

/* Looks for a comparison that the whole condition needs: one under nothing but &&. */
static bool find_test(const struct rules *rules, unsigned index, const char *description,
                      struct prefilter *test) {
  const struct rule_node *node = &rules->node[index];
  struct field_place place;
  if (node->op == RULE_AND)
    return find_test(rules, node->left, description, test) ||
           find_test(rules, node->right, description, test);
  if (!rule_node_compares(node) ||
      !description_find(description, rules->strings + node->field, &place) ||
      place.offset > CTFTRACE_SCRATCH - sizeof test->low)
    return false;
  bool found = node->kind == RULE_TEXT ? field_is_text_in_place(&place) &&
                                             text_test(node, rules->strings + node->text, test)
                                       : place.size && integer_test(node, &place, test);
  test->offset = found ? place.offset : 0;
  return found;
}

void prefilter_set(struct prefilter *prefilter, const struct rules *rules,
                   struct rule_choice choice, const char *description) {
  struct prefilter test = {0};
  if (rules && !choice.otherwise && choice.conditional) {
    const struct rule *rule = &rules->rule[__builtin_ctzll(choice.conditional)];
    find_test(rules, rule->first_node + rule->node_count - 1, description, &test);
  }
  uint32_t sequence = LOAD(prefilter->sequence) | 1;
  STORE(prefilter->sequence, sequence);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  STORE(prefilter->offset, test.offset);
  STORE(prefilter->mask, test.mask);
  STORE(prefilter->low, test.low);
  STORE(prefilter->span, test.span);
  STORE_RELEASE(prefilter->sequence, sequence + 1);
}

enum { NOWHERE = CONTEXT_NAMES, IN_PAYLOAD };

/* A list of rules as it bears on one class. */
struct binding {
  struct rule_choice choice;
  struct run_choice run;
  unsigned kind;
  enum scope_side side;
  uint8_t sources[RULES_MAX_NODES];           /* IN_PAYLOAD, an enum context_name, or NOWHERE. */
  uint8_t machine, meanings[RULES_MAX_NODES]; /* 0 unless the node has a constant. */
  struct field_place places[RULES_MAX_NODES];
};

enum { BINDINGS = 32 };

struct bound_list {
  const struct event_class *bound[BINDINGS];
  struct rules rules;
  struct binding bindings[BINDINGS];
};

/* Large, but only the pages in use take memory. */
struct conditions {
  uint32_t epoch, generation;
  uint64_t stamp;
  char text[RULES_MAX_TEXT];
  struct bound_list events, triggers;
};

struct conditions *conditions_create(void) {
  return pages_alloc(sizeof(struct conditions));
}

static void renew(struct bound_list *list, const char *text, uint64_t *stamp) {
  struct rules_error error;
  for (const char *at = text; *at; at++)
    *stamp = (*stamp + (unsigned char)*at) * 0x9e3779b97f4a7c15;
  memset(list->bound, 0, sizeof list->bound);
  if (!rules_parse(&list->rules, text, &error))
    list->rules.count = 0;
}

static unsigned find_source(const char *description, const char *field, struct field_place *place) {
  if (description_find(description, field, place))
    return IN_PAYLOAD;
  unsigned source = 0;
  while (source < NOWHERE && strcmp(field, context_name(source)) != 0)
    source++;
  bool is_async = description_kind(description) >= CTFTRACE_CLASS_ASYNC_BEGIN;
  return source == NAMED_ASYNC_ID && !is_async ? NOWHERE : source;
}

static void bind(const struct rules *rules, const struct event_class *class,
                 struct binding *binding) {
  char name[DESCRIPTION_MAX_NAME];
  description_name(class->description, name);
  binding->kind = description_kind(class->description);
  binding->side = scope_side(name, binding->kind);
  binding->choice = rules_choose(rules, name, binding->kind);
  binding->run = rules_choose_run(rules, name, binding->kind);
  if (rules_level_rejects(rules, (int)description_level(class->description))) {
    binding->choice = (struct rule_choice){0};
    binding->run = (struct run_choice){0};
  }
  for (unsigned i = 0; i < rules->node_count; i++)
    if (rule_node_compares(&rules->node[i]))
      binding->sources[i] = find_source(class->description, rules->strings + rules->node[i].field,
                                        &binding->places[i]);
  binding->machine = machine_named(own_machine_name());
  for (unsigned i = 0; i < rules->node_count; i++)
    binding->meanings[i] = rule_node_has_constant(&rules->node[i])
                               ? field_meaning(name, rules->strings + rules->node[i].field)
                               : 0;
}

struct reading {
  const struct event_values *event;
  const struct binding *binding;
};

static uint64_t load_integer(const unsigned char *at, unsigned size, bool is_signed) {
  union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } value;
  switch (size) {
  case 1:
    return is_signed ? (uint64_t)(int8_t)*at : *at;
  case 2:
    memcpy(&value, at, 2);
    return is_signed ? (uint64_t)(int16_t)value.u16 : value.u16;
  case 4:
    memcpy(&value, at, 4);
    return is_signed ? (uint64_t)(int32_t)value.u32 : value.u32;
  default:
    memcpy(&value, at, 8);
    return value.u64;
  }
}

static uint32_t own_tid(const struct thread *thread) {
  long tid = thread->borrowed ? sys_call(SYS_gettid) : 0;
  return tid > 0 ? (uint32_t)tid : thread->tid;
}

static struct rule_value read_context(const struct event_values *event, unsigned source) {
  struct thread *thread = own()->thread;
  switch (source) {
  case NAMED_PID:
  case NAMED_VPID:
    return (struct rule_value){RULE_UNSIGNED, .u = process.pid};
  case NAMED_TID:
  case NAMED_VTID:
    return (struct rule_value){RULE_UNSIGNED, .u = own_tid(thread)};
  case NAMED_THREAD_NAME:
    thread_check_name(thread);
    return (struct rule_value){RULE_TEXT, .text = thread->name,
                               .length = strnlen(thread->name, sizeof thread->name)};
  case NAMED_CPU:
    return (struct rule_value){RULE_UNSIGNED, .u = current_cpu()};
  case NAMED_PAYLOAD_SIZE:
    return (struct rule_value){RULE_UNSIGNED, .u = event->size};
  case NAMED_MISSING:
    return (struct rule_value){event->missing ? RULE_UNSIGNED : RULE_ABSENT, .u = event->missing};
  case NAMED_ASYNC_ID:
    return (struct rule_value){RULE_UNSIGNED, .u = event->run};
  default:
    return (struct rule_value){.kind = RULE_ABSENT};
  }
}

static inline struct rule_value read_value(const struct reading *reading, unsigned node) {
  const struct event_values *event = reading->event;
  const struct field_place *place = &reading->binding->places[node];
  if (reading->binding->sources[node] != IN_PAYLOAD)
    return read_context(event, reading->binding->sources[node]);
  if (event->missing >> place->index & 1)
    return (struct rule_value){.kind = RULE_ABSENT};
  if (!place->size)
    return description_read(event->class->description, place, event->payload, event->size);
  return (struct rule_value){
      .kind = place->is_signed ? RULE_SIGNED : RULE_UNSIGNED,
      .u = load_integer(event->payload + place->offset, place->size, place->is_signed)};
}

static __attribute__((noinline)) struct rule_value read_named(const struct reading *reading,
                                                              unsigned node) {
  const struct field_place *place = &reading->binding->places[node];
  struct rule_value value = read_value(reading, node);
  unsigned meaning = reading->binding->meanings[node];
  if (value.kind != RULE_SIGNED && value.kind != RULE_UNSIGNED)
    return value;
  if (meaning_is_open(meaning) && place->size && place->offset >= sizeof(int32_t))
    meaning = meaning_after(
        meaning, (int32_t)load_integer(reading->event->payload + place->offset - sizeof(int32_t),
                                       sizeof(int32_t), true));
  value.meaning = meaning;
  value.machine = reading->binding->machine;
  return value;
}

static struct rule_value read_field(void *context, unsigned node) {
  const struct reading *reading = context;
  return reading->binding->meanings[node] ? read_named(reading, node) : read_value(reading, node);
}

static const struct binding *binding_of(struct bound_list *list, const struct event_values *event) {
  unsigned index = event->class->index % BINDINGS;
  struct binding *binding = &list->bindings[index];
  if (list->bound[index] != event->class) {
    /* A signal handler may jump out of this, so the entry counts only once it is whole. */
    list->bound[index] = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bind(&list->rules, event->class, binding);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    list->bound[index] = event->class;
  }
  return binding;
}

static bool accepts(struct bound_list *list, const struct event_values *event) {
  const struct binding *binding = binding_of(list, event);
  return rules_accept(&list->rules, binding->choice, read_field, &(struct reading){event, binding});
}

static struct conditions *current(struct conditions **conditions) {
  if (!*conditions && !(*conditions = conditions_create()))
    return NULL;
  struct conditions *own = *conditions;
  uint32_t epoch = LOAD(process.epoch);
  if (own->epoch != epoch || own->generation != LOAD(process.header->rules_generation)) {
    own->epoch = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    copy_shared_text(own->text, process_settings()->triggers, sizeof own->text);
    own->stamp = 0;
    renew(&own->triggers, own->text, &own->stamp);
    own->generation = rules_in_force(process.header, own->text);
    renew(&own->events, own->text, &own->stamp);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    own->epoch = epoch;
  }
  return own;
}

static const struct binding *learn(struct bound_list *list, const struct event_values *event,
                                   struct run_rules *learnt) {
  const struct binding *binding = binding_of(list, event);
  *learnt = (struct run_rules){.rules = &list->rules, .choice = &binding->run};
  facts_learn(&learnt->facts, &list->rules, &binding->run, binding->side, read_field,
              &(struct reading){event, binding});
  return binding;
}

bool conditions_learn(struct conditions **conditions, const struct event_values *event,
                      struct run_conditions *learnt) {
  struct conditions *own = current(conditions);
  if (!own)
    return false;
  learn(&own->triggers, event, &learnt->triggers);
  const struct binding *binding = learn(&own->events, event, &learnt->events);
  learnt->stamp = own->stamp;
  learnt->generation = own->generation;
  learnt->kind = binding->kind;
  learnt->side = binding->side;
  return true;
}

enum verdict conditions_judge(struct conditions **conditions, const struct event_values *event) {
  struct conditions *own = current(conditions);
  uint32_t plan = LOAD(event->class->plan);
  if (!own)
    return VERDICT_WRITE; /* Too many events are better than a silent loss. */
  if (plan & PLAN_TRIGGER && accepts(&own->triggers, event))
    return VERDICT_TRIGGER;
  return !(plan & PLAN_CONDITION) || accepts(&own->events, event) ? VERDICT_WRITE : VERDICT_REJECT;
}
