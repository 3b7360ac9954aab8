/* Writes events in one of the formats of `print`. */
#pragma once

#include "common/format/constants.h"
#include "tools/analysis/descriptor_names.h"
#include "tools/input/machines.h"
#include "tools/util/output.h"

enum format { FORMAT_TEXT, FORMAT_JSONL, FORMAT_CSV };

/* Text that is worked out once and written often. It may be read in whole blocks past its end. */
enum { SNIPPET_BLOCK = 32 };
struct snippet {
  char *text;
  size_t length;
};

/* A field that is shown, after the text that introduces it. */
struct shown_field {
  struct snippet label;
  enum ctfread_scope scope;
  uint32_t member;
  unsigned base;   /* See plain_base(). */
  uint8_t meaning; /* As in format/constants.h, if its values have names; else 0. */
  bool is_named;   /* It has such a meaning, or may be a descriptor. */
};

/* How the events of one class are written. */
struct layout {
  struct snippet name;
  struct snippet message_label, place; /* What a log line has around its message; else empty. */
  struct snippet csv_level;            /* The first member of a row's context, or empty. */
  size_t payload_count, count; /* The payload's fields come first, then those of the contexts. */
  bool has_labels;             /* Some field is an enumeration. */
  bool has_names;              /* Some field `is_named`, or it `names_function`. */
  bool has_stack;
  bool names_function; /* Its first field is the address of an instrumented function. */
  bool is_state;       /* Its events may define stacks and modules. */
  struct shown_field fields[];
};

/* Who wrote a stream's latest event. */
struct author {
  const struct ctfread_trace *trace;
  int64_t pid, tid;
  struct snippet text;
};

struct printer {
  enum format format;
  struct output out, scratch, message;
  struct symbols *symbols;
  struct machines *machines;
  const struct field_files *files; /* Of the event at hand; or NULL. */
  bool shows_gap_events;           /* The user has asked for the tracer's own events by name. */
  bool has_origin;
  int64_t origin_ns; /* What offset_ns counts from. */
  struct layout **layouts;
  size_t layout_count;
  struct author *authors;
  size_t author_count;
};

/* layout.c */
const struct layout *make_layout(struct printer *printer, const struct ctfread_item *event);
const struct snippet *make_author(struct printer *printer, const struct ctfread_item *event);
void free_layouts(struct printer *printer);

static inline const struct layout *layout_of(struct printer *printer,
                                             const struct ctfread_item *event) {
  const struct layout *known =
      event->class_index < printer->layout_count ? printer->layouts[event->class_index] : NULL;
  return known ? known : make_layout(printer, event);
}

static inline __attribute__((always_inline)) const struct snippet *
author_of(struct printer *printer, const struct ctfread_item *event) {
  if (event->stream_index >= printer->author_count)
    return make_author(printer, event);
  const struct author *known = &printer->authors[event->stream_index];
  return known->trace == event->trace && known->pid == ctfread_pid(event) &&
                 known->tid == ctfread_tid(event)
             ? &known->text
             : make_author(printer, event);
}

/* named.c */
/* As name_of_value(), for a member of an event's payload. `meaning` is 0 if it has no names. */
size_t name_of_field(char name[VALUE_NAME_SIZE], struct machines *machines,
                     const struct ctfread_item *event, size_t member, unsigned meaning);
/* ENOENT, O_RDONLY|O_CLOEXEC, 3</etc/hosts> */
void out_named_value(struct printer *printer, const struct ctfread_item *event,
                     const struct shown_field *field);
/* The member `labels`, if any field has a name. */
void out_json_names(struct printer *printer, const struct ctfread_item *event,
                    const struct layout *layout);

/* formats.c */
/* Opens the printer's own buffers, and closes all that it has. The caller opens `out`, and gives it
 * `symbols`. */
void printer_open(struct printer *printer);
void printer_close(struct printer *printer);

void print_heading(struct printer *printer);
/* Takes CTFREAD_STATE items too, and only learns from them. */
void print_event(struct printer *printer, const struct ctfread_item *event);
void print_loss(struct printer *printer, const struct ctfread_item *loss);
