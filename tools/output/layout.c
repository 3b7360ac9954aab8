/* Prepares the text that many events share: names, labels and authors, escaped and coloured. */
#include <stdlib.h>

#include "common/base/values.h"
#include "common/format/classes.h"
#include "common/format/constants.h"
#include "common/format/environment.h"
#include "common/format/function_calls.h"
#include "common/format/ids.h"
#include "tools/input/source.h"
#include "tools/output/printer.h"
#include "tools/output/value.h"
#include "tools/symbols/symbols.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"
#include "tools/util/trace_values.h"

static struct output *begin_snippet(struct printer *printer) {
  out_clear(&printer->scratch);
  printer->scratch.colour = printer->out.colour && printer->format == FORMAT_TEXT;
  return &printer->scratch;
}

static struct snippet end_snippet(const struct output *scratch) {
  size_t length = out_length(scratch);
  char *text = must_have(calloc(length + SNIPPET_BLOCK, 1));
  return (struct snippet){memcpy(text, scratch->buffer, length), length};
}

/* Other tracers give every event a level, which would only fill the lines of text. */
static const char *shown_level(const struct printer *printer, const struct ctfread_item *event) {
  bool is_shown = printer->format != FORMAT_TEXT || is_own_trace(event->trace);
  return is_shown ? level_name(ctfread_class_level(event->event_class)) : NULL;
}

static struct snippet name_snippet(struct printer *printer, const struct ctfread_item *event) {
  const char *name = event->name, *level = shown_level(printer, event);
  struct output *out = begin_snippet(printer);
  if (printer->format == FORMAT_TEXT) {
    out_colour(out, COLOUR_NAME);
    out_safe_text(out, name);
    out_colour(out, COLOUR_OFF);
    if (level) {
      out_colour(out, ctfread_class_level(event->event_class) <= LEVEL_WARNING ? COLOUR_ALERT
                                                                               : COLOUR_DIM);
      out_format(out, " [%s]", level);
      out_colour(out, COLOUR_OFF);
    }
  } else if (printer->format == FORMAT_JSONL) {
    out_text(out, ",\"name\":");
    out_json(out, name, strlen(name));
    if (level)
      out_format(out, ",\"level\":\"%s\"", level);
  } else {
    out_char(out, ',');
    out_csv(out, name, strlen(name));
  }
  return end_snippet(out);
}

static void out_label(struct printer *printer, const char *name, bool in_context, bool is_first) {
  struct output *out = &printer->scratch;
  if (printer->format == FORMAT_TEXT) {
    out_text(out, in_context && is_first ? " | " : " ");
    out_colour(out, in_context ? COLOUR_DIM : COLOUR_FIELD);
    out_safe_text(out, name);
    out_char(out, '=');
    out_colour(out, COLOUR_OFF);
  } else {
    out_text(out, is_first ? "" : ",");
    out_json(out, name, strlen(name));
    out_char(out, ':');
  }
}

static struct snippet label_snippet(struct printer *printer, const char *name, bool in_context,
                                    bool is_first) {
  struct output *out = begin_snippet(printer);
  out_label(printer, name, in_context, is_first);
  return end_snippet(out);
}

static struct snippet place_snippet(struct printer *printer, const struct ctfread_class *log_line) {
  struct output *out = begin_snippet(printer);
  const char *file = ctfread_class_file(log_line) ?: "";
  out_label(printer, "file", false, false);
  (printer->format == FORMAT_TEXT ? out_quoted : out_json)(out, file, strlen(file));
  out_label(printer, "line", false, false);
  out_unsigned(out, ctfread_class_line(log_line));
  return end_snippet(out);
}

/* What only steers the decoding, or is shown in another way, is left out. */
static bool is_shown(const struct printer *printer, const struct ctfread_item *event,
                     enum ctfread_scope scope, size_t index, const char *name) {
  enum ctfread_role role = ctfread_class_role(event->event_class, scope, index);
  bool for_programs = printer->format != FORMAT_TEXT;
  /* In our own traces cpu_id is there for other readers, and tells nothing. */
  if (scope == CTFREAD_PACKET_CONTEXT && is_own_trace(event->trace))
    return for_programs && !strcmp(name, "thread_name");
  if (scope == CTFREAD_EVENT_CONTEXT && ctfread_class_kind(event->event_class) &&
      !strcmp(name, RUN_FIELD))
    return for_programs;
  if (scope == CTFREAD_EVENT_CONTEXT && is_own_trace(event->trace) &&
      !strcmp(name, OPENED_AT_FIELD))
    return false;
  if (!for_programs && scope == CTFREAD_PAYLOAD && is_function_event(event->name) &&
      span_is(span_of(name), "sp|fp|code"))
    return false;
  return role == CTFREAD_ROLE_DATA ||
         (for_programs && (scope == CTFREAD_PAYLOAD || scope == CTFREAD_STREAM_CONTEXT));
}

static bool holds_labels(const struct ctfread_type *type) {
  bool found =
      type && (ctfread_type_label(type, 0, NULL) || holds_labels(ctfread_type_element(type)));
  for (size_t i = 0; !found && ctfread_type_member(type, i, NULL); i++)
    found = holds_labels(ctfread_type_member(type, i, NULL));
  return found;
}

static void learn_names(struct layout *layout, const struct ctfread_item *event) {
  for (size_t i = 0; i < layout->payload_count; i++) {
    struct shown_field *field = &layout->fields[i];
    const char *name = ctfread_member_name(event->scope[CTFREAD_PAYLOAD], field->member);
    unsigned meaning = field_meaning(event->name, name);
    field->meaning = meaning_has_names(meaning) ? meaning : 0;
    /* The result of fcntl() may be a descriptor. */
    field->is_named = field->meaning || meaning == LIBC_MEANS_FD || meaning == LIBC_MEANS_NEW_FD ||
                      (meaning == LIBC_MEANS_NUMBER && !strcmp(name, "ret"));
    layout->has_names |= field->is_named;
  }
}

static void add_fields(struct printer *printer, struct layout *layout,
                       const struct ctfread_item *event, enum ctfread_scope scope) {
  const struct ctfread_type *type = ctfread_class_type(event->event_class, scope), *member;
  const char *name;
  for (size_t i = 0; (member = ctfread_type_member(type, i, &name)); i++) {
    if (!is_shown(printer, event, scope, i, name))
      continue;
    const struct snippet *before = scope == CTFREAD_PAYLOAD ? &layout->place : &layout->csv_level;
    struct snippet label = label_snippet(printer, name, scope != CTFREAD_PAYLOAD,
                                         layout->count == layout->payload_count && !before->length);
    layout->fields[layout->count++] =
        (struct shown_field){label, scope, i, .base = plain_base(member)};
  }
}

const struct layout *make_layout(struct printer *printer, const struct ctfread_item *event) {
  size_t most = 0;
  for (int scope = 0; scope < CTFREAD_SCOPES; scope++)
    most += event->scope[scope] ? event->scope[scope]->count : 0;
  struct layout *layout = must_have(calloc(1, sizeof *layout + most * sizeof *layout->fields));
  layout->name = name_snippet(printer, event);
  if (is_log_line(event->event_class)) {
    layout->message_label = label_snippet(printer, "message", false, true);
    layout->place = place_snippet(printer, event->event_class);
  }
  if (printer->format == FORMAT_CSV && shown_level(printer, event)) {
    out_format(begin_snippet(printer), "\"level\":\"%s\"", shown_level(printer, event));
    layout->csv_level = end_snippet(&printer->scratch);
  }
  /* People read a log line's arguments in its message. */
  if (!layout->place.length || printer->format != FORMAT_TEXT)
    add_fields(printer, layout, event, CTFREAD_PAYLOAD);
  layout->payload_count = layout->count;
  if (is_own_trace(event->trace))
    learn_names(layout, event);
  add_fields(printer, layout, event, CTFREAD_EVENT_CONTEXT);
  add_fields(printer, layout, event, CTFREAD_STREAM_CONTEXT);
  add_fields(printer, layout, event, CTFREAD_PACKET_CONTEXT);
  layout->has_labels = holds_labels(ctfread_class_type(event->event_class, CTFREAD_PAYLOAD));
  layout->names_function = is_function_event(event->name) && layout->payload_count &&
                           !ctfread_class_member(event->event_class, CTFREAD_PAYLOAD, "function");
  layout->has_names |= layout->names_function;
  layout->has_stack = is_own_trace(event->trace) && symbols_may_have_stack(printer->symbols, event);
  layout->is_state = ctfread_class_stream_id(event->event_class) == STATE_STREAM;
  return GROWN(printer->layouts, printer->layout_count, event->class_index) = layout;
}

static void out_id(struct output *out, const char *before, int64_t id, const char *unknown) {
  out_text(out, before);
  if (id < 0)
    out_text(out, unknown);
  else
    out_signed(out, id);
}

static void out_text_author(struct output *out, const struct author *author) {
  const struct ctfread_value *program = ctfread_trace_env(author->trace, ENV_PROGRAM);
  bool is_named = is_string(program);
  if (is_named)
    out_safe(out, program->text, program->count);
  if (author->pid >= 0 || author->tid >= 0) {
    out_id(out, "[", author->pid, "?");
    if (author->tid >= 0 && author->tid != author->pid)
      out_id(out, "/", author->tid, "");
    out_text(out, "] ");
  } else if (is_named) {
    out_char(out, ' ');
  }
}

static void renew_author(struct printer *printer, struct author *author) {
  struct output *out = begin_snippet(printer);
  bool json = printer->format == FORMAT_JSONL;
  if (printer->format == FORMAT_TEXT) {
    out_text_author(out, author);
  } else {
    out_id(out, json ? ",\"pid\":" : ",", author->pid, json ? "null" : "");
    out_id(out, json ? ",\"tid\":" : ",", author->tid, json ? "null" : "");
  }
  free(author->text.text);
  author->text = end_snippet(out);
}

const struct snippet *make_author(struct printer *printer, const struct ctfread_item *event) {
  struct author *author = &GROWN(printer->authors, printer->author_count, event->stream_index);
  *author = (struct author){event->trace, ctfread_pid(event), ctfread_tid(event), author->text};
  renew_author(printer, author);
  return &author->text;
}

void free_layouts(struct printer *printer) {
  for (size_t i = 0; i < printer->layout_count; i++) {
    struct layout *layout = printer->layouts[i];
    if (!layout)
      continue;
    for (size_t field = 0; field < layout->count; field++)
      free(layout->fields[field].label.text);
    free(layout->name.text);
    free(layout->message_label.text);
    free(layout->place.text);
    free(layout->csv_level.text);
    free(layout);
  }
  for (size_t i = 0; i < printer->author_count; i++)
    free(printer->authors[i].text.text);
  free(printer->layouts);
  free(printer->authors);
}
