/* An event class as one self-contained text, and what the runtime and the drain ask of it.
 * Nothing here allocates with malloc, locks, or needs more than 2 KiB of stack. */
#pragma once

#include <ctftrace/declaration.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/text.h"
#include "common/rules/rules_check.h"
#include "libctftrace/ctf/field.h"

enum {
  DESCRIPTION_MAX_NAME = 256, /* "provider:name" and its NUL. */
  DESCRIPTION_MAX_DEPTH = 8,  /* Of structures inside structures. */
};

/* Appends the description of the declaration that a new site points at: a text with no NUL inside
 * and no pointers, equal for equal classes. Returns false where it is not valid. */
bool description_flatten(const void *declaration, struct text *out);

/* Appends a declaration, and so the start of a site, for an event that is declared at run time.
 * Returns the offset of its description there, or 0 and the cause and its place in `fields`. */
size_t description_parse(const char *name, const char *fields, struct text *out,
                         const char **reason, const char **where);

/* Calls `visit` for each declaration in a module's memory or file. No pointer is followed, so an
 * outline lacks the insides of named types: use it only with description_name(), _kind(), _level(),
 * _fields() and _signature(). The scopes of TRACE_FUNCTION are all named ANY_FUNCTION there. */
void description_scan(const void *bytes, size_t size,
                      void (*visit)(const char *outline, void *context), void *context);

/* Whether a text from a buffer file, which may be damaged, is safe to pass to the rest. */
bool description_valid(const char *description);

void description_name(const char *description, char name[DESCRIPTION_MAX_NAME]);

/* CTFTRACE_CLASS_UNDECLARED for an event of ctftrace_declare(), or of a version 1 buffer. */
enum ctftrace_class_kind description_kind(const char *description);
/* Its part in a run, such as CTFTRACE_BEGINS_RUN_. With one, 8 bytes of id end its context. */
int description_part(const char *description);
/* CTF's number for its level, or 0. */
unsigned description_level(const char *description);

/* Appends the lines of its event block that hold those two, in CTF 1.8. */
void description_attributes(const char *description, struct text *out);

/* The payload's alignment in bytes: 1, 2, 4 or 8. */
unsigned description_alignment(const char *description);

/* Appends the payload's type in CTF 1.8: `struct { ... } align(N)`. */
void description_metadata(const char *description, struct text *out);

/* Appends the fields for people to read: `(u32, id), (string, path)`. */
void description_signature(const char *description, struct text *out);

/* Appends what follows those: ` [begin, warning]`; nothing for an instant with no level. */
void description_remarks(const char *description, struct text *out);

/* Calls `visit` with the name of each field that a condition can test: "size", "peer.port". For a
 * structure in an outline that is "peer.*". `labels` is for label_next(). */
typedef void field_visitor(const char *name, enum field_holds holds, struct bounds labels,
                           void *context);
void description_fields(const char *description, field_visitor *visit, void *context);

/* The size of a payload that lies within `most` bytes; SIZE_MAX if it does not. */
size_t description_payload_size(const char *description, const unsigned char *payload, size_t most);

/* Where a field is, worked out once so that reading it is cheap. */
struct field_place {
  /* A whole, native-order integer without labels at a fixed place has `size` 1, 2, 4 or 8;
   * other fields 0. */
  uint8_t size;
  bool is_signed;
  uint8_t index; /* Of the top-level field, which is its bit in `missing`. */
  uint32_t offset;

  /* The rest is for description_read(). */
  uint32_t field; /* Its place in the description. */
  uint32_t format, count;
  uint8_t spare; /* It starts this many bits before `offset`. */
  /* `offset` counts from the end of this many strings, each of which follows a gap of fixed size.
   * With more than `gaps` holds, the payload has to be walked. */
  uint8_t strings;
  uint16_t gaps[3];
};

bool description_find(const char *description, const char *name, struct field_place *place);
/* Whether it is a text whose first byte is always at `offset`. */
bool field_is_text_in_place(const struct field_place *place);
struct rule_value description_read(const char *description, const struct field_place *place,
                                   const unsigned char *payload, size_t size);
