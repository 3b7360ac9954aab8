/* Prepares the text that many events share: names, labels and authors, escaped and coloured. */
#include <stdlib.h>

#include "libctfread/codec/scheme.h"
#include "libctfread/inside.h"
#include "tools/output/printer.h"
#include "tools/util/message.h"

static struct output *begin_snippet(struct printer *printer) {
  printer->scratch.at = printer->scratch.buffer;
  printer->scratch.colour = printer->out.colour && printer->format == FORMAT_TEXT;
  return &printer->scratch;
}

static struct snippet end_snippet(const struct output *scratch) {
  size_t length = scratch->at - scratch->buffer;
  char *text = must_have(calloc(length + SNIPPET_BLOCK, 1));
  return (struct snippet){memcpy(text, scratch->buffer, length), length};
}

static struct snippet name_snippet(struct printer *printer, const char *name) {
  struct output *out = begin_snippet(printer);
  if (printer->format == FORMAT_TEXT) {
    out_colour(out, COLOUR_NAME);
    out_safe(out, name, strlen(name));
    out_colour(out, COLOUR_OFF);
  } else if (printer->format == FORMAT_JSONL) {
    out_text(out, ",\"name\":");
    out_json(out, name, strlen(name));
  } else {
    out_char(out, ',');
    out_csv(out, name, strlen(name));
  }
  return end_snippet(out);
}

static struct snippet label_snippet(struct printer *printer, const char *name, bool in_context,
                                    bool is_first) {
  struct output *out = begin_snippet(printer);
  if (printer->format == FORMAT_TEXT) {
    out_text(out, in_context && is_first ? " | " : " ");
    out_colour(out, in_context ? COLOUR_DIM : COLOUR_FIELD);
    out_safe(out, name, strlen(name));
    out_char(out, '=');
    out_colour(out, COLOUR_OFF);
  } else {
    out_text(out, is_first ? "" : ",");
    out_json(out, name, strlen(name));
    out_char(out, ':');
  }
  return end_snippet(out);
}

static bool is_place(struct member_place place, enum ctfread_scope scope, int member) {
  return place.scope == scope && place.member == member;
}

static bool is_codec_field(const char *name) {
  for (int i = 0; i < CODEC_FIELDS; i++)
    if (!strcmp(name, codec_field_names[i]))
      return true;
  return false;
}

/* What only steers the decoding, or is shown in another way, is left out. */
static bool is_shown(const struct printer *printer, const struct ctfread_class *event_class,
                     enum ctfread_scope scope, int index) {
  const struct stream_class *stream = event_class->stream;
  const struct member *member = &class_scope(event_class, scope)->members[index];
  if (scope == CTFREAD_EVENT_CONTEXT)
    return index != event_class->stack_member && index != event_class->missing_member;
  if (scope == CTFREAD_PAYLOAD)
    return printer->format != FORMAT_TEXT || !stream->model->ours ||
           !member_is_added(event_class->payload, index);
  if (is_place(stream->pid, scope, index) || is_place(stream->tid, scope, index))
    return printer->format != FORMAT_TEXT && scope == CTFREAD_STREAM_CONTEXT;
  if (scope == CTFREAD_STREAM_CONTEXT)
    return true;
  if (stream->model->ours) /* Its cpu_id is there for other readers, and tells nothing. */
    return printer->format != FORMAT_TEXT && !strcmp(member->name, "thread_name");
  return !member->type->roles && !is_codec_field(member->name);
}

static bool holds_labels(const struct ctfread_type *type) {
  bool found = type->mapping_count || (type->element && holds_labels(type->element));
  for (size_t i = 0; !found && i < type->member_count; i++)
    found = holds_labels(type->members[i].type);
  return found;
}

static void add_columns(struct printer *printer, struct layout *layout,
                        const struct ctfread_class *event_class, enum ctfread_scope scope) {
  const struct ctfread_type *type = class_scope(event_class, scope);
  for (size_t i = 0; type && i < type->member_count; i++) {
    if (!is_shown(printer, event_class, scope, (int)i))
      continue;
    struct snippet label = label_snippet(printer, type->members[i].name, scope != CTFREAD_PAYLOAD,
                                         layout->count == layout->field_count);
    layout->columns[layout->count++] = (struct column){label, scope, i};
  }
}

const struct layout *make_layout(struct printer *printer, const struct ctfread_item *event) {
  const struct ctfread_class *event_class = event->event_class;
  size_t most = 0;
  for (int scope = 0; scope < CTFREAD_SCOPES; scope++)
    most += event->scope[scope] ? event->scope[scope]->count : 0;
  struct layout *layout = must_have(calloc(1, sizeof *layout + most * sizeof *layout->columns));
  layout->name = name_snippet(printer, event->name);
  add_columns(printer, layout, event_class, CTFREAD_PAYLOAD);
  layout->field_count = layout->count;
  add_columns(printer, layout, event_class, CTFREAD_EVENT_CONTEXT);
  add_columns(printer, layout, event_class, CTFREAD_STREAM_CONTEXT);
  add_columns(printer, layout, event_class, CTFREAD_PACKET_CONTEXT);
  layout->has_labels = event_class->payload && holds_labels(event_class->payload);
  layout->has_stack = event_class->stack_member >= 0 ||
                      (event_class->stream->model->ours &&
                       type_member(event_class->stream->event_context, "caller") >= 0);
  printer->layouts =
      grow_to_hold(printer->layouts, &printer->layout_count, event->class_index, sizeof(void *));
  return printer->layouts[event->class_index] = layout;
}

static void out_id(struct output *out, const char *before, int64_t id, const char *unknown) {
  out_text(out, before);
  if (id < 0)
    out_text(out, unknown);
  else
    out_signed(out, id);
}

static void out_text_author(struct output *out, const struct author *author) {
  const struct ctfread_value *program = ctfread_trace_env(author->trace, "procname");
  bool is_named = program && program->kind == CTFREAD_STRING;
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

const struct snippet *author_of(struct printer *printer, const struct ctfread_item *event) {
  if (event->stream_index >= printer->author_count)
    printer->authors = grow_to_hold(printer->authors, &printer->author_count, event->stream_index,
                                    sizeof *printer->authors);
  struct author *author = &printer->authors[event->stream_index];
  int64_t pid = ctfread_pid(event), tid = ctfread_tid(event);
  if (author->trace != event->trace || author->pid != pid || author->tid != tid) {
    *author = (struct author){event->trace, pid, tid, author->text};
    renew_author(printer, author);
  }
  return &author->text;
}

void free_layouts(struct printer *printer) {
  for (size_t i = 0; i < printer->layout_count; i++) {
    struct layout *layout = printer->layouts[i];
    for (size_t column = 0; layout && column < layout->count; column++)
      free(layout->columns[column].label.text);
    if (layout)
      free(layout->name.text);
    free(layout);
  }
  for (size_t i = 0; i < printer->author_count; i++)
    free(printer->authors[i].text.text);
  free(printer->layouts);
  free(printer->authors);
}
