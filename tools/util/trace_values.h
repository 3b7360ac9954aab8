/* Reads values that a trace may lack, or may have with another type than ours. */
#pragma once

#include "ctfread.h"
#include "tools/util/dict.h"

static inline bool is_integer(const struct ctfread_value *value) {
  return value && (value->kind == CTFREAD_UNSIGNED || value->kind == CTFREAD_SIGNED);
}

static inline bool is_string(const struct ctfread_value *value) {
  return value && value->kind == CTFREAD_STRING;
}

/* 0 where the event has no such integer. It searches by name, so it is for rare events. */
static inline uint64_t field_number(const struct ctfread_item *event, const char *name) {
  const struct ctfread_value *value = ctfread_field(event, name);
  return is_integer(value) ? value->u : 0;
}

static inline int64_t env_number(const struct ctfread_trace *trace, const char *name,
                                 int64_t otherwise) {
  const struct ctfread_value *value = ctfread_trace_env(trace, name);
  return is_integer(value) ? value->i : otherwise;
}

/* The dictionary's copy of a string; "" for anything else. */
static inline const char *dict_value(struct dict *dict, const struct ctfread_value *value) {
  return is_string(value) ? dict_text(dict, value->text, value->count) : dict_string(dict, "");
}
