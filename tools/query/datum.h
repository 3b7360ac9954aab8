/* One value in a row. */
#pragma once

#include "ctfread.h"
#include "tools/util/output.h"

/* Of a value, and of a column. No column is DATUM_NULL, and no value is DATUM_MIXED. */
enum datum_type {
  DATUM_NULL,
  DATUM_SIGNED,
  DATUM_UNSIGNED,
  DATUM_REAL,
  DATUM_TEXT,
  DATUM_JSON,
  DATUM_MIXED, /* The classes of one name differ in it. */
};

static inline bool is_integer_datum(enum datum_type type) {
  return type == DATUM_SIGNED || type == DATUM_UNSIGNED;
}

struct datum {
  enum datum_type type;
  uint32_t length; /* Of a text, which need not end in a NUL. */
  union {
    int64_t i;
    uint64_t u;
    double real;
    const char *text;
  };
};

#define NO_DATUM ((struct datum){DATUM_NULL})

static inline struct datum signed_datum(int64_t value) {
  return (struct datum){DATUM_SIGNED, .i = value};
}

static inline struct datum unsigned_datum(uint64_t value) {
  return (struct datum){DATUM_UNSIGNED, .u = value};
}

static inline struct datum id_datum(int64_t id) {
  return id < 0 ? NO_DATUM : signed_datum(id);
}

static inline struct datum text_datum(const char *text) {
  return text ? (struct datum){DATUM_TEXT, strlen(text), .text = text} : NO_DATUM;
}

/* What has been written to memory. */
static inline struct datum written_datum(enum datum_type type, const struct output *memory) {
  return (struct datum){type, memory->at - memory->buffer, .text = memory->buffer};
}

enum datum_type datum_type_of(const struct ctfread_type *type);

/* `value` may be NULL. `scratch` is an empty output to memory, in which the text may lie. */
struct datum datum_of(const struct ctfread_value *value, struct output *scratch);

void out_json_datum(struct output *out, struct datum datum);

/* Where a trace comes from. The host may be NULL. */
const char *host_of(const struct ctfread_trace *trace);
const char *recording_of(const struct ctfread_trace *trace);
