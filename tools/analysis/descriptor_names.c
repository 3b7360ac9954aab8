/* Looks descriptors up before and after a call's handler; see descriptor_names.h. */
#include "tools/analysis/descriptor_names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "tools/analysis/analysis.h"
#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"
#include "tools/util/message.h"

/* What is worked out once for each class of events. */
struct use {
  bool known, matters, is_state;
  bool changes, closes, duplicates_on_request;
  bool is_on_file;
  uint16_t used, made; /* A bit for each field that holds such a descriptor. */
};

struct descriptor_names {
  struct idle_classes idle;
  struct analysis analysis;
  struct use *uses;
  size_t use_count;
  bool follows;
  bool is_blind; /* Events of some unknown process are missing. */
  struct field_files files;
};

static struct use use_of(const struct ctfread_class *event_class) {
  const struct libc_event *call = libc_event_named(ctfread_class_name(event_class));
  struct use use = {.known = true,
                    .is_state = !strcmp(ctfread_class_name(event_class), RULES_EVENT)};
  if (!call || !(ctfread_trace_flags(ctfread_class_trace(event_class)) & CTFREAD_OWN_TRACE))
    return use;
  for (const struct libc_field *field = call->fields; field->name; field++) {
    int member = ctfread_class_member(event_class, CTFREAD_PAYLOAD, field->name);
    unsigned bit = member >= 0 && member < NAMED_FIELDS ? 1U << member : 0;
    bool is_result = !strcmp(field->name, "ret");
    if (field->meaning == LIBC_MEANS_FD || field->meaning == LIBC_MEANS_DIRFD)
      use.used |= bit;
    else if (field->meaning == LIBC_MEANS_NEW_FD ||
             (is_result && call->action == LIBC_ACTION_FCNTL))
      use.made |= bit;
  }
  /* These tell the name themselves. */
  if (call->action == LIBC_ACTION_INHERITED || call->action == LIBC_ACTION_ACQUIRED)
    use.used = use.made = 0;
  use.changes = changes_descriptors(call->action) || call->action == LIBC_ACTION_EXIT ||
                call->action == LIBC_ACTION_WAIT_CHILD;
  use.closes = call->action == LIBC_ACTION_CLOSE;
  use.duplicates_on_request = call->action == LIBC_ACTION_FCNTL;
  use.is_on_file = call->action != LIBC_ACTION_STREAM && call->provider != LIBC_MEM;
  use.matters = use.changes || use.used || use.made;
  return use;
}

bool class_has_descriptors(const struct ctfread_class *event_class) {
  struct use use = use_of(event_class);
  return use.used || use.made;
}

struct descriptor_names *descriptor_names_new(struct ctfread *reader, bool follows) {
  static const struct symbol_flags no_flags;
  struct descriptor_names *names = must_have(calloc(1, sizeof *names));
  names->follows = follows;
  analysis_start(&names->analysis, reader, symbols_new(&no_flags, false),
                 &(struct analysis_options){.begin_ns = INT64_MIN, .end_ns = INT64_MAX});
  if (follows)
    analysis_end_survey(&names->analysis);
  return names;
}

struct analysis *descriptor_names_analysis(struct descriptor_names *names) {
  return &names->analysis;
}

void descriptor_names_free(struct descriptor_names *names) {
  if (!names)
    return;
  analysis_free(&names->analysis);
  symbols_free(names->analysis.symbols);
  free(names->uses);
  free(names->idle.is_idle);
  free(names);
}

static const char *name_of(const struct file *file) {
  return file && is_true_name(dict_key(file)) ? dict_key(file) : NULL;
}

static int64_t descriptor_in(const struct event *event, unsigned member) {
  return is_integer(&event->fields[member]) ? event->fields[member].i : -1;
}

static bool has_made_descriptors(const struct use *use, const struct event *event) {
  uint64_t command = number(event, F_cmd);
  return !number(event, F_error) &&
         (!use->duplicates_on_request || command == F_DUPFD || command == F_DUPFD_CLOEXEC);
}

static __attribute__((noinline)) const struct field_files *
take_call(struct descriptor_names *names, const struct use *use, const struct ctfread_item *item) {
  struct analysis *analysis = &names->analysis;
  struct event event;
  if (names->is_blind || !analysis_locate(analysis, item, &event))
    return NULL;
  const char **files = memset(&names->files, 0, sizeof names->files);
  for (unsigned left = number(&event, F_error) == EBADF ? 0 : use->used; left; left &= left - 1) {
    int64_t fd = descriptor_in(&event, __builtin_ctz(left));
    files[__builtin_ctz(left)] = fd < 0 ? NULL : name_of(known_file(analysis, &event, fd));
  }
  if (use->changes && event.info->handler)
    event.info->handler(analysis, &event);
  else if (use->is_on_file)
    event.stream->file_call_ns = event.time_ns;
  /* Only the handler knows which lifetime of a number a close has ended. */
  if (use->closes && use->used)
    files[__builtin_ctz(use->used)] =
        event.subject && is_true_name(event.subject) ? event.subject : NULL;
  for (unsigned left = has_made_descriptors(use, &event) ? use->made : 0; left; left &= left - 1)
    files[__builtin_ctz(left)] =
        name_of(descriptor_file(&thread_of(analysis, &event)->process->descriptors,
                                descriptor_in(&event, __builtin_ctz(left)), event.time_ns));
  return &names->files;
}

static __attribute__((noinline)) void take_other(struct descriptor_names *names,
                                                 const struct ctfread_item *item) {
  if (names->follows && !survey_as_it_comes(&names->analysis, item))
    names->is_blind = true;
  if (item->kind != CTFREAD_EVENT && item->kind != CTFREAD_STATE)
    analysis_take(&names->analysis, item);
}

const struct field_files *descriptor_names_look(struct descriptor_names *names,
                                                const struct ctfread_item *item) {
  if (item->kind != CTFREAD_EVENT) {
    take_other(names, item);
    return NULL;
  }
  struct use *use = &GROWN(names->uses, names->use_count, item->class_index);
  if (!use->known) {
    *use = use_of(item->event_class);
    GROWN(names->idle.is_idle, names->idle.count, item->class_index) =
        !use->matters && !use->is_state;
  }
  if (use->is_state)
    take_other(names, item);
  return use->matters ? take_call(names, use, item) : NULL;
}
