/* One event as a line of text, of JSON or of CSV. JSON lines are put together from prepared pieces,
 * since escaping each key again, as util/json.c does, takes over a third more instructions. */
#include <inttypes.h>

#include "tools/output/printer.h"
#include "tools/output/value.h"
#include "tools/symbols/symbols.h"
#include "tools/util/gaps.h"
#include "tools/util/json.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"

static inline void out_snippet(struct output *out, const struct snippet *snippet) {
  if (snippet->length > SNIPPET_BLOCK) {
    out_bytes(out, snippet->text, snippet->length);
    return;
  }
  memcpy(out_room(out, SNIPPET_BLOCK), snippet->text, SNIPPET_BLOCK); /* Faster than its length. */
  out->at += snippet->length;
}

static inline const struct ctfread_value *value_in(const struct ctfread_item *event,
                                                   const struct shown_field *field) {
  return &event->scope[field->scope]->members[field->member];
}

static inline __attribute__((always_inline)) void out_text_time(struct output *out, int64_t ns) {
  if (out->colour)
    out_colour(out, COLOUR_DIM);
  out_local_time(out, ns);
  if (out->colour)
    out_colour(out, COLOUR_OFF);
  out_char(out, ' ');
}

static void out_text_stack(struct output *out, const struct stack *stack) {
  STACK_EACH(frame, stack) {
    out_colour(out, COLOUR_DIM);
    out_text(out, "    at ");
    out_frame(out, frame);
    out_colour(out, COLOUR_OFF);
    out_char(out, '\n');
  }
}

static __attribute__((noinline)) void out_log_line(struct printer *printer, struct output *out,
                                                   const struct ctfread_item *event,
                                                   const struct layout *layout) {
  struct ctfread_value message = log_message(&printer->message, event);
  out_snippet(out, &layout->message_label);
  (printer->format == FORMAT_TEXT ? out_quoted : out_json)(out, message.text, message.count);
  out_snippet(out, &layout->place);
}

/* NULL where it has none. */
static __attribute__((noinline)) const char *function_name(struct printer *printer,
                                                           const struct ctfread_item *event) {
  uint64_t address = event->scope[CTFREAD_PAYLOAD]->members[0].u;
  return place_function(symbols_place(printer->symbols, event->trace, address));
}

/* Returns the first field that is left to write. */
static __attribute__((noinline)) const struct shown_field *
out_named_fields(struct printer *printer, const struct ctfread_item *event,
                 const struct layout *layout) {
  const struct shown_field *field = layout->fields;
  const char *function = layout->names_function ? function_name(printer, event) : NULL;
  if (function) {
    out_snippet(&printer->out, &field++->label);
    out_safe_text(&printer->out, function);
  }
  for (; field < layout->fields + layout->payload_count; field++) {
    out_snippet(&printer->out, &field->label);
    if (field->is_named)
      out_named_value(printer, event, field);
    else
      out_text_in_base(&printer->out, value_in(event, field), field->base);
  }
  return field;
}

static void print_text(struct printer *printer, const struct ctfread_item *event,
                       const struct layout *layout, const struct stack *stack) {
  struct output *out = &printer->out;
  if (event->has_time)
    out_text_time(out, event->time_ns);
  out_snippet(out, author_of(printer, event));
  out_snippet(out, &layout->name);
  if (layout->place.length)
    out_log_line(printer, out, event, layout);
  const struct shown_field *field =
      layout->has_names ? out_named_fields(printer, event, layout) : layout->fields;
  for (; field < layout->fields + layout->count; field++) {
    out_snippet(out, &field->label);
    out_text_in_base(out, value_in(event, field), field->base);
  }
  out_char(out, '\n');
  if (stack)
    out_text_stack(out, stack);
}

/* Writes the rest of an object that has been opened. */
static void out_json_fields(struct output *out, const struct ctfread_item *event,
                            const struct shown_field *field, size_t count) {
  for (; count--; field++) {
    out_snippet(out, &field->label);
    out_json_value(out, value_in(event, field));
  }
  out_char(out, '}');
}

static inline void out_json_payload(struct printer *printer, struct output *out,
                                    const struct ctfread_item *event, const struct layout *layout) {
  out_char(out, '{');
  if (layout->place.length)
    out_log_line(printer, out, event, layout);
  out_json_fields(out, event, layout->fields, layout->payload_count);
}

static void out_json_context(struct output *out, const struct ctfread_item *event,
                             const struct layout *layout) {
  out_char(out, '{');
  if (layout->csv_level.length)
    out_snippet(out, &layout->csv_level);
  out_json_fields(out, event, layout->fields + layout->payload_count,
                  layout->count - layout->payload_count);
}

static void out_json_string(struct output *out, const char *key, const char *text) {
  out_text(out, key);
  if (text)
    out_json(out, text, strlen(text));
  else
    out_text(out, "null");
}

static void out_json_stack(struct output *out, const struct stack *stack) {
  const char *opening = "{\"function\":";
  out_char(out, '[');
  STACK_EACH(frame, stack) {
    out_json_string(out, opening, frame->function);
    opening = ",{\"function\":";
    out_json_string(out, ",\"file\":", frame->file);
    out_text(out, ",\"line\":");
    out_unsigned(out, frame->line);
    out_json_string(out, ",\"module\":", frame->module);
    out_text(out, ",\"offset\":");
    out_unsigned(out, frame->offset);
    out_char(out, '}');
  }
  out_char(out, ']');
}

static void add_label(struct json *json, struct output *path, const struct ctfread_value *value) {
  size_t count = 0, start = path->at + 1 - path->buffer;
  for (const char *label; (label = ctfread_label(value, count)); count++) {
    out_char(path, count ? '|' : 0); /* The labels follow the path, in its buffer. */
    out_text(path, label);
  }
  if (count)
    out_json(json_item(json, path->buffer + 1), path->buffer + start, out_length(path) - start);
}

/* "peer.state": "listen", for every enumeration within `value`. `path` is the way to it. */
static void add_labels(struct json *json, struct output *path, const struct ctfread_value *value) {
  bool is_variant = value->kind == CTFREAD_VARIANT, is_array = value->kind == CTFREAD_ARRAY;
  if (!is_variant && !is_array && value->kind != CTFREAD_STRUCT) {
    add_label(json, path, value);
    return;
  }
  size_t length = out_length(path);
  for (uint32_t i = 0; i < (is_variant ? 1 : value->count); i++) {
    struct ctfread_value part = is_array ? ctfread_element(value, i) : value->members[i];
    out_char(path, '.');
    if (is_array)
      out_unsigned(path, i);
    else
      out_text(path, ctfread_member_name(value, is_variant ? value->count : i));
    add_labels(json, path, &part);
    path->at = path->buffer + length;
  }
}

static int64_t offset_of(struct printer *printer, const struct ctfread_item *event) {
  if (!printer->has_origin)
    printer->origin_ns = event->time_ns;
  printer->has_origin = true;
  return (int64_t)((uint64_t)event->time_ns - (uint64_t)printer->origin_ns);
}

static __attribute__((noinline)) void out_json_labels(struct printer *printer,
                                                      const struct ctfread_item *event,
                                                      const struct layout *layout) {
  const char *function = layout->names_function ? function_name(printer, event) : NULL;
  if (function) {
    out_json_string(&printer->out, ",\"labels\":{\"function\":", function);
    out_char(&printer->out, '}');
  } else if (!layout->names_function) {
    out_json_names(printer, event, layout);
  }
}

static void print_json(struct printer *printer, const struct ctfread_item *event,
                       const struct layout *layout, const struct stack *stack) {
  struct output *out = &printer->out;
  if (event->has_time) {
    out_text(out, "{\"time\":\"");
    out_time(out, event->time_ns);
    out_text(out, "\",\"offset_ns\":");
    out_signed(out, offset_of(printer, event));
  } else {
    out_text(out, "{\"time\":null,\"offset_ns\":null");
  }
  out_snippet(out, &layout->name);
  out_snippet(out, author_of(printer, event));
  out_text(out, ",\"fields\":");
  out_json_payload(printer, out, event, layout);
  if (layout->has_names) {
    out_json_labels(printer, event, layout);
  } else if (layout->has_labels) {
    out_clear(&printer->scratch);
    out_text(out, ",\"labels\":{");
    add_labels(&(struct json){.out = out}, &printer->scratch, event->scope[CTFREAD_PAYLOAD]);
    out_char(out, '}');
  }
  if (layout->count > layout->payload_count) {
    out_text(out, ",\"context\":");
    out_json_context(out, event, layout);
  }
  if (stack) {
    out_text(out, ",\"stack\":");
    out_json_stack(out, stack);
  }
  out_text(out, "}\n");
}

static void end_cell(struct printer *printer) {
  struct output *cell = &printer->scratch;
  out_char(&printer->out, ',');
  if (cell->at > cell->buffer)
    out_csv(&printer->out, cell->buffer, out_length(cell));
  out_clear(cell);
}

static void print_csv(struct printer *printer, const struct ctfread_item *event,
                      const struct layout *layout, const struct stack *stack) {
  struct output *out = &printer->out, *cell = &printer->scratch;
  if (event->has_time)
    out_time(out, event->time_ns);
  out_char(out, ',');
  if (event->has_time)
    out_signed(out, offset_of(printer, event));
  out_snippet(out, &layout->name);
  out_snippet(out, author_of(printer, event));
  out_clear(cell);
  out_json_payload(printer, cell, event, layout);
  end_cell(printer);
  out_json_context(cell, event, layout);
  end_cell(printer);
  if (stack)
    out_json_stack(cell, stack);
  end_cell(printer);
  out_char(out, '\n');
}

void printer_open(struct printer *printer) {
  out_open_memory(&printer->scratch);
  out_open_memory(&printer->message);
}

void printer_close(struct printer *printer) {
  free_layouts(printer);
  symbols_free(printer->symbols);
  out_close(&printer->scratch);
  out_close(&printer->message);
  out_close(&printer->out);
}

void print_heading(struct printer *printer) {
  if (printer->format == FORMAT_CSV)
    out_text(&printer->out, "time,offset_ns,name,pid,tid,fields,context,stack\n");
}

void print_event(struct printer *printer, const struct ctfread_item *event) {
  const struct layout *layout = layout_of(printer, event);
  if (layout->is_state) {
    symbols_feed(printer->symbols, event);
    if (event->kind == CTFREAD_STATE || (!printer->shows_gap_events && tells_of_gaps(event->name)))
      return;
  }
  const struct stack *stack = layout->has_stack ? symbols_stack(printer->symbols, event) : NULL;
  if (printer->format == FORMAT_TEXT)
    print_text(printer, event, layout, stack);
  else if (printer->format == FORMAT_JSONL)
    print_json(printer, event, layout, stack);
  else
    print_csv(printer, event, layout, stack);
}

/* Programs that read JSON or CSV expect only events, so there it goes to standard error. */
void print_loss(struct printer *printer, const struct ctfread_item *loss) {
  bool in_line = printer->format == FORMAT_TEXT;
  struct output *out = in_line ? &printer->out : &printer->scratch;
  out_clear(&printer->scratch);
  if (loss->has_time)
    out_text_time(out, loss->time_ns);
  out_colour(out, COLOUR_ALERT);
  bool discarded = loss->kind == CTFREAD_DISCARDED;
  out_format(out, "%s%" PRIu64 " %s%s %s in ", in_line ? "*** " : "", loss->count,
             discarded ? "event" : "packet", loss->count == 1 ? "" : "s",
             discarded ? "discarded" : "lost");
  out_safe_text(out, loss->file);
  if (loss->has_time && loss->end_ns > loss->time_ns) {
    out_text(out, ", from here until ");
    out_local_time(out, loss->end_ns);
  }
  out_colour(out, COLOUR_OFF);
  if (in_line) {
    out_char(out, '\n');
    return;
  }
  out_flush(&printer->out);
  warning("%.*s", (int)out_length(out), out->buffer);
}
