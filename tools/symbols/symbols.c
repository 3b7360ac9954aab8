/* Follows each process's modules and stack ids, and turns its addresses into places in binaries. */
#include "tools/symbols/symbols.h"

#include <stdlib.h>

#include "common/format/environment.h"
#include "common/format/ids.h"
#include "tools/symbols/binary.h"
#include "tools/symbols/jit.h"
#include "tools/util/map.h"
#include "tools/util/message.h"
#include "tools/util/trace_values.h"

enum { DEPTH_MAX = 1024, RECENT_STACKS = 2048 };

struct place_key {
  struct binary *binary;
  struct jit *jit; /* For code in no binary; may be NULL. */
  uint64_t offset;
  uint64_t back; /* 1 for a return address: the call is the instruction before it. */
};

struct place {
  struct frame frame;
  const char *function;
  struct frame_top top;
  bool described, has_function, has_top;
};

struct loaded {
  uint64_t start, end, bias;
  struct binary *binary;
};

/* The address space of one process image. */
struct space {
  struct loaded *modules;
  size_t count, capacity;
  struct jit *jit;
  struct map stacks;  /* By id. */
  struct map callers; /* Stacks of one frame, by address. */
};

struct class_facts {
  enum { UNSEEN, ORDINARY, MODULE, STACK } role;
  int stack, caller; /* Members of the event's context and of the stream's, or -1. */
};

struct symbols {
  struct binary_set set;
  struct dict binaries, places, stacks, jits;
  struct map jit_of_pid; /* The latest. */
  int64_t end_ns;
  struct space *spaces;
  struct class_facts *classes;
  size_t space_count, class_count;
  struct recent_stack { /* A cache of the spaces' `stacks`, by id. */
    const struct ctfread_trace *trace;
    uint64_t id;
    const struct stack *stack;
  } recent[RECENT_STACKS];
};

struct symbols *symbols_new(const struct symbol_flags *typed, bool standard_lines) {
  struct symbols *symbols = must_have(calloc(1, sizeof *symbols));
  locator_init(&symbols->set.locator, typed->folders, typed->debuginfod);
  symbols->set.standard_lines = standard_lines;
  return symbols;
}

void symbols_set_end(struct symbols *symbols, int64_t end_ns) {
  symbols->end_ns = end_ns;
}

static struct space *space_of(struct symbols *symbols, const struct ctfread_trace *trace) {
  size_t index = ctfread_trace_process(trace);
  return &GROWN(symbols->spaces, symbols->space_count, index);
}

static __attribute__((noinline)) const struct class_facts *
learn_class(struct symbols *symbols, const struct ctfread_item *item) {
  const struct ctfread_class *event_class = item->event_class;
  struct class_facts *facts = &GROWN(symbols->classes, symbols->class_count, item->class_index);
  facts->role = !strcmp(item->name, MODULE_EVENT)  ? MODULE
                : !strcmp(item->name, STACK_EVENT) ? STACK
                                                   : ORDINARY;
  facts->caller = ctfread_class_member(event_class, CTFREAD_STREAM_CONTEXT, "caller");
  facts->stack = ctfread_class_member(event_class, CTFREAD_EVENT_CONTEXT, "stack");
  if (ctfread_class_role(event_class, CTFREAD_EVENT_CONTEXT, facts->stack) != CTFREAD_ROLE_STACK)
    facts->stack = -1;
  return facts;
}

static inline const struct class_facts *facts_of(struct symbols *symbols,
                                                 const struct ctfread_item *item) {
  size_t index = item->class_index;
  bool known = index < symbols->class_count && symbols->classes[index].role != UNSEEN;
  return known ? &symbols->classes[index] : learn_class(symbols, item);
}

static struct place *place_in(struct symbols *symbols, const struct space *space, uint64_t address,
                              uint64_t back) {
  struct place_key key = {NULL, back ? space->jit : NULL, address, back};
  for (size_t i = 0; i < space->count && !key.binary; i++) {
    const struct loaded *module = &space->modules[i];
    if (address - back >= module->start && address - back < module->end)
      key = (struct place_key){module->binary, NULL, address - module->bias, back};
  }
  return dict_get(&symbols->places, &key, sizeof key, sizeof(struct place), NULL);
}

struct place *symbols_place(struct symbols *symbols, const struct ctfread_trace *trace,
                            uint64_t address) {
  return place_in(symbols, space_of(symbols, trace), address, 0);
}

/* State events */

static struct binary *binary_of(struct symbols *symbols, struct identity identity) {
  identity.path = dict_string(&symbols->set.names, identity.path);
  identity.build_id = dict_string(&symbols->set.names, identity.build_id);
  /* Without a build id, two loads of one path may be two different files. */
  const uint64_t key[] = {(uintptr_t)identity.path, (uintptr_t)identity.build_id,
                          *identity.build_id ? 0 : identity.loaded_ns};
  bool fresh;
  struct binary *binary = dict_get(&symbols->binaries, key, sizeof key, sizeof *binary, &fresh);
  if (fresh)
    binary_init(binary, &symbols->set, &identity);
  binary->identity.pid = identity.pid;
  return binary;
}

void space_add_module(struct symbols *symbols, struct space *space, uint64_t start, uint64_t end,
                      uint64_t bias, struct identity identity) {
  struct loaded added = {start, end, bias, binary_of(symbols, identity)};
  size_t kept = 0;
  for (size_t i = 0; i < space->count; i++)
    if (space->modules[i].end <= added.start || space->modules[i].start >= added.end)
      space->modules[kept++] = space->modules[i];
  GROWN(space->modules, space->capacity, kept) = added;
  space->count = kept + 1;
  map_free(&space->callers);
}

static struct jit *new_jit(struct symbols *symbols, const struct ctfread_item *item) {
  int64_t pid = env_number(item->trace, ENV_PID, 0);
  if (pid <= 0)
    return NULL;
  size_t index = ctfread_trace_process(item->trace);
  bool fresh;
  struct jit *jit = dict_get(&symbols->jits, &index, sizeof index, sizeof *jit, &fresh);
  if (!fresh)
    return jit;
  *jit = (struct jit){item->trace, &symbols->set.locator, &symbols->set.names,
                      pid,         item->time_ns,         .end_ns = symbols->end_ns};
  struct map_entry *latest = map_put(&symbols->jit_of_pid, pid);
  struct jit *earlier = latest->pointer;
  if (earlier) {
    earlier->was_replaced = true;
    earlier->end_ns = item->time_ns;
  }
  return latest->pointer = jit;
}

static void add_module(struct symbols *symbols, const struct ctfread_item *item) {
  struct space *space = space_of(symbols, item->trace);
  space->jit = space->jit ?: new_jit(symbols, item);
  space_add_module(
      symbols, space, field_number(item, "start"), field_number(item, "end"),
      field_number(item, "bias"),
      (struct identity){dict_value(&symbols->set.names, ctfread_field(item, "path")),
                        dict_value(&symbols->set.names, ctfread_field(item, "build_id")),
                        .loaded_ns = item->time_ns});
}

/* words[0] is the program's name, and `depth` places follow it. */
static struct stack *intern_words(struct symbols *symbols, const void **words, size_t depth) {
  bool fresh;
  struct stack *stack =
      dict_get(&symbols->stacks, words, (depth + 1) * sizeof(void *), sizeof *stack, &fresh);
  if (fresh)
    *stack = (struct stack){symbols->stacks.count, depth, words[0],
                            (struct place *const *)dict_key(stack) + 1};
  return stack;
}

static struct stack *intern_stack(struct symbols *symbols, const struct ctfread_trace *trace,
                                  const void **words, size_t depth) {
  words[0] = dict_value(&symbols->set.names, ctfread_trace_env(trace, ENV_PROGRAM));
  return intern_words(symbols, words, depth);
}

static void add_stack(struct symbols *symbols, const struct ctfread_item *item) {
  const struct ctfread_value *frames = ctfread_field(item, "frames");
  uint64_t id = field_number(item, "id");
  if (!id || !frames || frames->kind != CTFREAD_ARRAY || !frames->count)
    return;
  struct space *space = space_of(symbols, item->trace);
  const void *words[DEPTH_MAX + 1];
  size_t depth = frames->count < DEPTH_MAX ? frames->count : DEPTH_MAX;
  for (size_t i = 0; i < depth; i++)
    words[i + 1] = place_in(symbols, space, ctfread_element(frames, i).u, 1);
  map_put(&space->stacks, id)->pointer = intern_stack(symbols, item->trace, words, depth);
  symbols->recent[id % RECENT_STACKS].trace = NULL;
}

void symbols_feed(struct symbols *symbols, const struct ctfread_item *item) {
  const struct class_facts *facts = facts_of(symbols, item);
  if (facts->role == MODULE)
    add_module(symbols, item);
  else if (facts->role == STACK)
    add_stack(symbols, item);
}

bool symbols_may_have_stack(struct symbols *symbols, const struct ctfread_item *event) {
  const struct class_facts *facts = facts_of(symbols, event);
  return facts->stack >= 0 || facts->caller >= 0;
}

static uint64_t member_of(const struct ctfread_item *event, enum ctfread_scope scope, int member) {
  return member < 0 ? 0 : event->scope[scope]->members[member].u;
}

const struct stack *symbols_stack_of(struct symbols *symbols, const struct ctfread_trace *trace,
                                     uint64_t id, uint64_t address) {
  if (!id && !address)
    return NULL;
  struct space *space = space_of(symbols, trace);
  if (id) {
    const struct stack *stack = map_pointer(&space->stacks, id);
    symbols->recent[id % RECENT_STACKS] = (struct recent_stack){trace, id, stack};
    return stack;
  }
  struct map_entry *entry = map_put(&space->callers, address);
  if (!entry->pointer) {
    const void *words[] = {NULL, place_in(symbols, space, address, 1)};
    entry->pointer = intern_stack(symbols, trace, words, 1);
  }
  return entry->pointer;
}

const struct stack *symbols_stack(struct symbols *symbols, const struct ctfread_item *event) {
  const struct class_facts *facts = facts_of(symbols, event);
  uint64_t id = member_of(event, CTFREAD_EVENT_CONTEXT, facts->stack);
  const struct recent_stack *recent = &symbols->recent[id % RECENT_STACKS];
  if (id && recent->id == id && recent->trace == event->trace)
    return recent->stack;
  uint64_t address = id ? 0 : member_of(event, CTFREAD_STREAM_CONTEXT, facts->caller);
  return id || address ? symbols_stack_of(symbols, event->trace, id, address) : NULL;
}

/* Running processes */

struct space *space_new(void) {
  return must_have(calloc(1, sizeof(struct space)));
}

struct place *space_place(struct symbols *symbols, const struct space *space, uint64_t address) {
  return place_in(symbols, space, address, 0);
}

const struct stack *space_stack(struct symbols *symbols, const struct space *space,
                                const char *program, const uint64_t *addresses, size_t depth) {
  const void *words[DEPTH_MAX + 1];
  words[0] = dict_string(&symbols->set.names, program);
  depth = depth < DEPTH_MAX ? depth : DEPTH_MAX;
  for (size_t i = 0; i < depth; i++)
    words[i + 1] = place_in(symbols, space, addresses[i], 1);
  return intern_words(symbols, words, depth);
}

/* Names */

const struct frame *place_frame(struct place *place) {
  const struct place_key *key = dict_key(place);
  if (!place->described) {
    place->described = true;
    place->frame.offset = key->offset;
    if (key->binary) {
      place->frame.module = key->binary->identity.path;
      binary_describe(key->binary, key->offset - key->back, &place->frame);
    } else if (key->jit) {
      place->frame.function = jit_name(key->jit, key->offset - key->back);
    }
  }
  return &place->frame;
}

const char *place_function(struct place *place) {
  const struct place_key *key = dict_key(place);
  if (!place->has_function && key->binary)
    place->function = binary_function(key->binary, key->offset - key->back);
  place->has_function = true;
  return place->function;
}

uint64_t place_frame_top(struct place *place, uint64_t sp, uint64_t fp) {
  const struct place_key *key = dict_key(place);
  if (!place->has_top && key->binary)
    place->top = binary_frame_top(key->binary, key->offset - key->back);
  place->has_top = true;
  return place->top.base ? (place->top.base == TOP_FROM_SP ? sp : fp) + place->top.offset : 0;
}

enum runtime place_runtime(const struct place *place) {
  const struct place_key *key = dict_key(place);
  return key->binary ? key->binary->runtime : RUNTIME_NONE;
}

bool place_is_entered_by(struct place *place, bool (*accepts)(const char *symbol)) {
  const struct place_key *key = dict_key(place);
  return key->binary && binary_is_entered_by(key->binary, key->offset - key->back, accepts);
}

const char *place_variable(struct place *place, uint64_t *offset) {
  const struct place_key *key = dict_key(place);
  return key->binary ? binary_variable(key->binary, key->offset, offset) : NULL;
}

const char *symbols_stripped(const struct symbols *symbols) {
  DICT_EACH(const struct binary, binary, symbols->binaries)
    if (binary->lacked_name && binary_is_stripped(binary))
      return binary->identity.path;
  return NULL;
}

const char *symbols_unusable(const struct symbols *symbols, size_t nth, const char **why,
                             bool *has_names) {
  DICT_EACH(const struct binary, binary, symbols->binaries) {
    if (binary->flaw && nth-- == 0) {
      *why = binary->flaw;
      *has_names = binary->module;
      return binary->identity.path;
    }
  }
  DICT_EACH(const struct jit, jit, symbols->jits) {
    if (jit->flaw && nth-- == 0) {
      *why = jit->flaw;
      *has_names = false;
      return jit->path;
    }
  }
  return NULL;
}

void out_frame(struct output *out, const struct frame *frame) {
  if (frame->function) {
    out_safe_text(out, frame->function);
    out_text(out, " (");
  }
  if (frame->function && frame->file) {
    out_safe_text(out, frame->file);
    out_format(out, ":%u", frame->line);
  } else {
    if (frame->module) {
      out_safe_text(out, basename(frame->module));
      out_char(out, '+');
    }
    out_hex(out, frame->offset);
  }
  if (frame->function)
    out_char(out, ')');
}

/* Freeing */

static void free_space(struct space *space) {
  free(space->modules);
  map_free(&space->stacks);
  map_free(&space->callers);
  *space = (struct space){0};
}

void space_free(struct space *space) {
  if (space)
    free_space(space);
  free(space);
}

void symbols_forget(struct symbols *symbols, const struct ctfread_trace *trace) {
  free_space(space_of(symbols, trace));
}

static void free_place(struct place *place) {
  for (const struct frame *frame = place->frame.outer, *next; frame; frame = next) {
    next = frame->outer;
    free((void *)frame);
  }
}

void symbols_free(struct symbols *symbols) {
  for (size_t i = 0; i < symbols->space_count; i++)
    free_space(&symbols->spaces[i]);
  DICT_EACH(struct place, place, symbols->places)
    free_place(place);
  DICT_EACH(struct binary, binary, symbols->binaries)
    binary_free(binary);
  DICT_EACH(struct jit, jit, symbols->jits)
    jit_free(jit);
  dict_free(&symbols->jits);
  map_free(&symbols->jit_of_pid);
  dict_free(&symbols->binaries);
  dict_free(&symbols->places);
  dict_free(&symbols->stacks);
  dict_free(&symbols->set.names);
  locator_free(&symbols->set.locator);
  free(symbols->spaces);
  free(symbols->classes);
  free(symbols);
}
