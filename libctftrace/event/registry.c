/* Registers a site at its first hit, and applies the rules to its class. */
#include "libctftrace/event/registry.h"

#include <string.h>

#include "common/base/log.h"
#include "common/format/ids.h"
#include "common/format/libc.h"
#include "common/format/libc_events.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/event/functions.h"
#include "libctftrace/event/held.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/ring/catalog.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/notes.h"

struct event_class **class_chunks[SLOT_LIMIT / CLASS_CHUNK];

/* The rest is under the process lock. */
enum { BUCKETS = 2048 };
static struct event_class *buckets[BUCKETS];
static struct text flattened;

static struct {
  uint32_t epoch, generation;
  const struct rules *events, *triggers, *keep, *stacks;
} lists;

void registry_visit(void (*visit)(const char *description, void *context), void *context) {
  for (uint32_t i = 1, count = LOAD_ACQUIRE(process.slot_count); i < count; i++)
    visit(class_chunks[i / CLASS_CHUNK][i % CLASS_CHUNK]->description, context);
}

static struct event_class *add_class(struct event_class **bucket) {
  uint32_t index = process.slot_count;
  if (index == SLOT_LIMIT || (is_recording() && !buffer_reserve_slots(&process.buffer, index + 1)))
    return NULL;
  struct event_class ***chunk = &class_chunks[index / CLASS_CHUNK];
  if (!*chunk && !(*chunk = arena_alloc(&process.arena, CLASS_CHUNK * sizeof(void *))))
    return NULL;
  struct event_class *class = arena_alloc(&process.arena, sizeof *class + flattened.length + 1);
  if (!class)
    return NULL;
  memcpy(class->description, flattened.bytes, flattened.length + 1);
  class->index = index;
  class->alignment = description_alignment(class->description);
  class->part = description_part(class->description);
  class->next = *bucket;
  (*chunk)[index % CLASS_CHUNK] = class;
  /* Published last, for a child that is forked meanwhile. */
  STORE_RELEASE(process.slot_count, index + 1);
  STORE_RELEASE(*bucket, class);
  return class;
}

/* Equal declarations, in whichever modules, share one class. */
static struct event_class *find_class(const void *declaration) {
  text_cut(&flattened, 0);
  if (!description_flatten(declaration, &flattened) || flattened.failed)
    return NULL;
  uint32_t hash = 2166136261;
  for (size_t i = 0; i < flattened.length; i++)
    hash = (hash ^ (unsigned char)flattened.bytes[i]) * 16777619;
  struct event_class **bucket = &buckets[hash % BUCKETS];
  for (struct event_class *class = *bucket; class; class = class->next)
    if (!strcmp(class->description, flattened.bytes))
      return class;
  return add_class(bucket);
}

/* Most lists are empty, and their pages are then left untouched. */
static const struct rules *parse_or_empty(struct rules *rules, const char *text) {
  static struct rules none;
  struct rules_error error;
  return *text && rules_parse(rules, text, &error) ? rules : &none;
}

static void update_lists(void) {
  static char text[RULES_MAX_TEXT];
  static struct rules events, triggers, keep, stacks;
  const struct settings *settings = process_settings();
  bool same_buffer = lists.epoch == process.epoch;
  if (same_buffer && lists.generation == LOAD_ACQUIRE(process.header->rules_generation))
    return;
  lists.generation = rules_in_force(process.header, text);
  lists.events = parse_or_empty(&events, text);
  /* No site acts on new rules before this, whoever changed them, so here the trace learns of them.
   * That one may have yet to reach the last slots. */
  if (same_buffer)
    slots_make_stale(process.header);
  if (process.header->has_left_out || strcmp(text, "*") != 0) {
    STORE(process.header->has_left_out, 1);
    note_rules(*text ? text : "-*");
  }
  if (!same_buffer) {
    lists.triggers = parse_or_empty(&triggers, settings->flight ? settings->triggers : "");
    lists.keep = parse_or_empty(&keep, settings->keep);
    lists.stacks = parse_or_empty(&stacks, settings->stacks);
  }
  lists.epoch = process.epoch;
}

void registry_stock(void) {
  arena_stock(&process.arena, 262144);
  text_add(&flattened, "");
  buffer_reserve_slots(&process.buffer, smaller(process.slot_count + 1024, SLOT_LIMIT));
  catalog_reserve(&process.buffer, smaller(262144, process.buffer.geometry.catalog_size / 2),
                  NEED_GROWTH);
  recording_stock_ids(&process.recording, 1024);
  update_lists();
  if (lists.events->node_count || lists.triggers->node_count)
    held_prepare();
}

static bool may_match(struct rule_choice choice) {
  return choice.otherwise || choice.conditional;
}

/* A signal brings these, with the stack that it has interrupted. */
static bool comes_by_signal(const char *name) {
  return !strcmp(name, CRASH_EVENT) || !strcmp(name, SAMPLE_EVENT);
}

static bool is_beyond_rules(const char *name) {
  return comes_by_signal(name) || !strcmp(name, SAMPLES_LOST_EVENT);
}

/* A profile gives a stack to the calls that are made in order to wait, from their start; and to
 * those that seldom wait, where they have. */
static uint32_t profile_plan(const char *name, unsigned kind) {
  static struct rules waits, may_wait;
  if (!process_settings()->profile || strncmp(name, "libc_", 5) != 0)
    return 0;
  if (!waits.count) {
    parse_or_empty(&may_wait, "libc_io:*read*,libc_io:*write*,-libc_io:fread,-libc_io:fwrite,"
                              "libc_io:*open*,-libc_io:fdopen,libc_io:sendfile,libc_io:splice,"
                              "libc_io:copy_file_range,libc_net:send*,libc_net:recv*");
    parse_or_empty(&waits, "libc_lock:*,libc_net:*poll,libc_net:epoll_*wait*,libc_net:*select,"
                           "libc_net:accept*,libc_net:connect,libc_net:getaddrinfo,libc_io:f*sync,"
                           "libc_io:flock,libc_thread:*join*,libc_proc:wait*,libc_proc:system,"
                           "libc_proc:pclose,libc_io:lockf,libc_*:*_suspend,libc_io:mq_*receive");
  }
  return rules_choose(&waits, name, kind).otherwise      ? PLAN_STACK
         : rules_choose(&may_wait, name, kind).otherwise ? PLAN_STACK | PLAN_IF_SLOW
                                                         : 0;
}

/* The compiler drops the table's other rows. */
static bool makes_descriptor(const char *full_name) {
#define IS_ROW(provider, name, action, ...)          \
  || (LIBC_MAKES_DESCRIPTOR(LIBC_ACTION_##action) && \
      !strcmp(full_name, "libc_" #provider ":" #name))
#define NO_ROW(...)
  return !strncmp(full_name, "libc_", 5) && (false LIBC_EVENTS(IS_ROW, NO_ROW));
}

/* What stays the same for as long as the buffer does. */
static uint32_t fixed_plan(const struct event_class *class, const char *name) {
  bool names_site = !strcmp(name, "libc_mem:sample") || !strcmp(name, "libc_mem:mmap");
  unsigned kind = description_kind(class->description);
  return (rules_choose(lists.keep, name, kind).otherwise ? CHANNEL_KEEP : 0) |
         (class->alignment > 1 ? CHANNEL_ALIGNED : 0) |
         (makes_descriptor(name) ? PLAN_OPENED_AT : 0) |
         (names_site || comes_by_signal(name) || rules_choose(lists.stacks, name, kind).otherwise
              ? PLAN_STACK
              : profile_plan(name, kind)) |
         (!is_beyond_rules(name) && may_match(rules_choose(lists.triggers, name, kind))
              ? PLAN_TRIGGER
              : 0);
}

static uint32_t run_plan(struct event_class *class, const char *name) {
  unsigned kind = description_kind(class->description);
  size_t length = scope_name_length(name, kind);
  uint32_t hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = (hash + (unsigned char)name[i]) * 0x9e3779b1;
  struct run_choice trigger = rules_choose_run(lists.triggers, name, kind);
  /* A begin that earlier rules have held is written only if its end is judged. */
  if (!rules_choose_run(lists.events, name, kind).whole && !trigger.whole &&
      !rules_ask_for_duration(lists.triggers, trigger.end.conditional) &&
      !(length && held_has_scope(hash, process.epoch)))
    return 0;
  STORE(class->scope, hash);
  return PLAN_RUN;
}

/* Even an event that is off goes into the catalog, where `ctftrace enable` looks for names. */
static bool put_in_catalog(struct event_class *class) {
  struct iovec text = {class->description, strlen(class->description) + 1};
  if (class->record < 0)
    class->record = catalog_add(&process.buffer, RECORD_DESCRIPTION, &text, 1);
  return class->record >= 0;
}

uint32_t class_assign_id(struct event_class *class, unsigned twin) {
  process_lock();
  if (is_recording() && class->epoch == process.epoch && class->ids[twin] == NO_ID &&
      put_in_catalog(class)) {
    struct buffer_header *header = process.header;
    struct class_record record = {class->record,
                                  0,
                                  class->plan & PLAN_CHANNEL,
                                  twin & TWIN_MISSING,
                                  (class->plan & PLAN_STACK ? PLACE_STACK : 0) |
                                      (class->plan & PLAN_OPENED_AT ? PLACE_OPENED_AT : 0),
                                  !!(twin & TWIN_HELD)};
    record.id = recording_class_id(&process.recording, &record, class->description);
    if (record.id != NO_ID && catalog_add(&process.buffer, RECORD_CLASS,
                                          &(struct iovec){&record, sizeof record}, 1) >= 0) {
      STORE(header->id_limits[record.channel],
            larger(header->id_limits[record.channel], record.id + 1));
      /* The drain reads the count, and so the record, before it writes any event with this id. */
      STORE_RELEASE(header->class_records, header->class_records + 1);
      STORE_RELEASE(class->ids[twin], record.id);
    }
  }
  uint32_t id = class->ids[twin];
  process_unlock();
  return id;
}

static uint8_t plan_class(struct event_class *class, struct ctftrace_slot *slot) {
  char name[DESCRIPTION_MAX_NAME];
  description_name(class->description, name);
  update_lists();
  struct rule_choice choice =
      rules_choose(lists.events, name, description_kind(class->description));
  if (rules_level_rejects(lists.events, (int)description_level(class->description)))
    choice = (struct rule_choice){0};
  if (is_beyond_rules(name))
    choice = (struct rule_choice){.otherwise = true};
  uint32_t plan = fixed_plan(class, name) | run_plan(class, name);
  if (functions_take_rules(name, lists.events, lists.triggers)) {
    choice = (struct rule_choice){.otherwise = true};
    plan &= ~PLAN_TRIGGER;
  }
  if (!choice.otherwise || choice.conditional)
    plan |= PLAN_CONDITION;
  bool is_asked_for = plan & (PLAN_TRIGGER | PLAN_RUN);
  prefilter_set(&class->prefilter, is_asked_for || process.is_watched ? NULL : lists.events, choice,
                class->description);
  STORE(class->plan, plan);
  if (class->epoch != process.epoch) {
    for (int twin = 0; twin < TWINS; twin++)
      STORE(class->ids[twin], NO_ID);
    class->record = -1;
    STORE_RELEASE(class->epoch, process.epoch);
  }
  put_in_catalog(class);
  if (!may_match(choice) && !is_asked_for) {
    STORE(class->times_off, class->times_off + 1);
    return CTFTRACE_STATE_OFF;
  }
  if (!strncmp(name, "libc_io:", 8) || !strncmp(name, "libc_net:", 9))
    STORE(process.header->uses_descriptors, 1);
  if (plan || process.all_by_call || LOAD(process.phase) == PHASE_LATE ||
      class_assign_id(class, false) == NO_ID)
    return CTFTRACE_STATE_CALL;
  STORE(slot->id, class->ids[0]);
  STORE_RELEASE(slot->plain, 1 + class->part);
  return process.counts_cycles && own_is_static() ? CTFTRACE_STATE_FAST : CTFTRACE_STATE_CALL;
}

static uint8_t apply_rules(struct event_class *class, struct ctftrace_slot *slot) {
  for (;;) {
    uint32_t phase = LOAD(process.phase),
             generation = LOAD_ACQUIRE(process.header->rules_generation);
    STORE(slot->plain, 0);
    bool dropped = process.external && LOAD(process.header->finished);
    uint8_t state = phase == PHASE_IDLE || dropped ? CTFTRACE_STATE_OFF
                    : class                        ? plan_class(class, slot)
                                                   : CTFTRACE_STATE_CALL;
    STORE_RELEASE(slot->state, state);
    /* Pairs with slots_make_stale(): a change that this look misses overwrites the verdict. */
    FULL_FENCE();
    if (phase == LOAD(process.phase) && generation == LOAD(process.header->rules_generation))
      return state;
  }
}

void class_renew(struct event_class *class) {
  process_lock();
  apply_rules(class, &buffer_slots(process.header)[class->index]);
  process_unlock();
}

static struct ctftrace_slot *register_site(ctftrace_site *site) {
  static bool complained;
  struct event_class *class = find_class(site->slot);
  if (!class && is_recording() && !complained) {
    complained = true;
    log_line("an event cannot be registered: %s; it is counted as lost",
             process.slot_count == SLOT_LIMIT ? "there are 131,071 classes already"
                                              : "memory is short, or its declaration is not valid");
  }
  struct ctftrace_slot *slot = &buffer_slots(process.header)[class ? class->index : 0];
  STORE(process.header->slot_count, process.slot_count);
  FULL_FENCE();
  /* Other threads must find a state there that sends them here. */
  if (!class || class->epoch != process.epoch)
    STORE(slot->state, CTFTRACE_STATE_STALE);
  site->library = ctftrace_library_2();
  site->thread = own_is_static() ? own_offset : 0;
  STORE_RELEASE(site->slot, (const void *)slot);
  return slot;
}

int site_resolve(ctftrace_site *site) {
  if (thread_is_muted())
    return 0;
  process_check();
  if (!process.header)
    return 0;
  process_lock();
  struct ctftrace_slot *slot = (struct ctftrace_slot *)ctftrace_slot_(site);
  if ((uintptr_t)slot - (uintptr_t)process.header >= HEAD_SIZE)
    slot = register_site(site);
  uint8_t state = apply_rules(class_of(site), slot);
  const struct sampler_calls *sampler = process.sampler;
  process_unlock();
  if (sampler)
    sampler->serve_request();
  return state != CTFTRACE_STATE_OFF;
}
