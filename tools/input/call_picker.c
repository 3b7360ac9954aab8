/* Pairs and judges calls; see call_picker.h. */
#include "tools/input/call_picker.h"

#include <stdlib.h>
#include <string.h>

#include "tools/input/fields.h"
#include "tools/util/message.h"

uint64_t call_event_key(const struct ctfread_item *event) {
  const struct ctfread_value *payload = event->scope[CTFREAD_PAYLOAD];
  uint64_t key = hash_more(hash_more(event->cycles, ctfread_pid(event)), ctfread_tid(event));
  for (uint32_t i = 0; payload && i < payload->count; i++)
    key = hash_more(key, payload->members[i].kind == CTFREAD_UNSIGNED ? payload->members[i].u : 0);
  return key;
}

struct known_class {
  bool known, is_call, is_exit;
  struct call_class call;
  struct run_class run;
};

struct judged_process {
  struct call_map calls;
  struct map depths; /* By tid plus one, where the trace has no stack pointers. */
  int64_t whole_ns;  /* An entry before this may have lost its exit. */
};

struct waiting_entry {
  uint64_t key;
  size_t part;
  int64_t time_ns;
  bool is_undecided;
};

struct call_picker {
  struct call_facts facts; /* Of `event`. */
  const struct ctfread_item *event;
  const struct known_class *class;

  const struct rules *rules;
  struct rule_choice choices[2];
  struct symbols *symbols;
  call_verdict_taker *note;
  void *taker;
  struct known_class *classes;
  struct judged_process *processes;
  size_t class_count, process_count;
  struct name_check names;
  bool has_warned;
};

static const char *name_of(struct call_facts *facts) {
  struct call_picker *picker = (struct call_picker *)facts;
  struct place *place = symbols_place(picker->symbols, picker->event->trace, facts->call->function);
  const char *name = place_function(place);
  if (name) {
    name_check_offer(&picker->names, name);
  } else if (!picker->has_warned) {
    warning("-e: functions of %s have no names, so they are all kept; --symbols DIR says where "
            "its symbols are",
            place_frame(place)->module ?: "an unknown binary");
    picker->has_warned = true;
  }
  return name;
}

static struct rule_value read_other(void *argument, unsigned node) {
  const struct call_picker *picker = argument;
  return read_rule_field(&(struct rule_reading){picker->rules, &picker->class->run, picker->event},
                         node);
}

/* A function that lacks only its name is picked. */
static enum truth ask(struct call_picker *picker, bool is_exit) {
  enum truth truth = call_judge(picker->rules, picker->choices[is_exit], &picker->facts);
  return truth == PERHAPS && !picker->facts.lacks_facts ? YES : truth;
}

static void free_entry(struct call_index *index, const struct function_call *call) {
  (void)index;
  free(call->owner);
}

static struct judged_process *process_of(struct call_picker *picker,
                                         const struct ctfread_item *item) {
  size_t index = ctfread_trace_process(item->trace);
  struct judged_process *process = &GROWN(picker->processes, picker->process_count, index);
  if (!process->calls.index.list_of) {
    call_map_start(&process->calls, free_entry);
    process->whole_ns = INT64_MIN;
  }
  return process;
}

/* For a trace of version 1. Each level of a thread gets an address far from any other. */
static uint64_t made_up_sp(struct judged_process *process, const struct ctfread_item *event,
                           bool is_exit) {
  uint64_t tid = ctfread_tid(event) + 2, *depth = &map_put(&process->depths, tid)->value;
  return (tid << 40) - 1024 * (is_exit ? (*depth)-- : ++*depth);
}

static void take_entry(struct call_picker *picker, struct judged_process *process,
                       struct function_call *call, size_t part) {
  picker->facts.has_entry = true;
  enum truth truth = ask(picker, false);
  struct waiting_entry *entry = call->owner = must_have(malloc(sizeof *entry));
  *entry = (struct waiting_entry){call_event_key(picker->event), part, picker->event->time_ns,
                                  truth == PERHAPS};
  if (truth == YES)
    picker->note(picker->taker, entry->key, true, part);
  calls_drop_over(&process->calls.index, call,
                  call_top(call, call_place(picker->symbols, picker->event, call)));
  calls_enter(&process->calls.index, call);
}

static void take_exit(struct call_picker *picker, struct judged_process *process,
                      struct function_call *call, size_t part) {
  struct call_facts *facts = &picker->facts;
  struct waiting_entry *entry = calls_leave(&process->calls.index, call) ? call->owner : NULL;
  facts->has_entry = entry && entry->time_ns >= process->whole_ns;
  if (facts->has_entry && !facts->has_duration) {
    facts->duration = (uint64_t)picker->event->time_ns - (uint64_t)entry->time_ns;
    facts->has_duration = true;
  }
  picker->note(picker->taker, call_event_key(picker->event), ask(picker, true) == YES,
               entry ? entry->part : part);
  if (entry && facts->has_entry && entry->is_undecided && ask(picker, false) == YES)
    picker->note(picker->taker, entry->key, true, entry->part);
  free(entry);
}

void call_picker_take(struct call_picker *picker, const struct ctfread_item *item, size_t part) {
  if (item->kind == CTFREAD_DISCARDED || item->kind == CTFREAD_LOST_PACKETS)
    process_of(picker, item)->whole_ns = item->end_ns;
  if (item->kind != CTFREAD_EVENT && item->kind != CTFREAD_STATE)
    return;
  symbols_feed(picker->symbols, item);
  struct known_class *class = &GROWN(picker->classes, picker->class_count, item->class_index);
  if (!class->known)
    *class = (struct known_class){
        true, is_function_event(item->name), !strcmp(item->name, FUNCTION_EXIT_EVENT),
        call_class_of(item->event_class), run_class_of(item->event_class)};
  if (!class->is_call)
    return;
  struct judged_process *process = process_of(picker, item);
  struct function_call call = call_of(&class->call, item);
  if (class->call.sp < 0)
    call.sp = made_up_sp(process, item, class->is_exit);
  picker->event = item;
  picker->class = class;
  picker->facts = (struct call_facts){&call, .has_duration = class->call.duration >= 0,
                                      call_duration(&class->call, item), name_of, read_other};
  (class->is_exit ? take_exit : take_entry)(picker, process, &call, part);
  picker->facts.call = NULL;
}

struct call_picker *call_picker_new(const struct rules *rules, const struct symbol_flags *typed,
                                    call_verdict_taker *note, void *taker) {
  struct rule_choice entry = rules_choose_call(rules, false), exit = rules_choose_call(rules, true);
  if (!entry.conditional && !exit.conditional)
    return NULL;
  struct call_picker *picker = must_have(malloc(sizeof *picker));
  *picker = (struct call_picker){.rules = rules,
                                 .choices = {entry, exit},
                                 .symbols = symbols_new(typed ?: &(struct symbol_flags){0}, false),
                                 .note = note,
                                 .taker = taker,
                                 .names = name_check_of(rules)};
  return picker;
}

void call_picker_forget(struct call_picker *picker) {
  for (size_t i = 0; i < picker->process_count; i++) {
    call_map_free(&picker->processes[i].calls);
    map_free(&picker->processes[i].depths);
    picker->processes[i] = (struct judged_process){0};
  }
}

void call_picker_warn(const struct call_picker *picker) {
  if (picker->event && !picker->has_warned)
    name_check_report(&picker->names, "-e", "in the trace");
}

void call_picker_free(struct call_picker *picker) {
  call_picker_forget(picker);
  symbols_free(picker->symbols);
  free(picker->processes);
  free(picker->classes);
  free(picker);
}
