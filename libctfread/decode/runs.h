/* Most events are only integers and strings. Those get a plan that is plainer still: runs of fields
 * at fixed distances, with one bounds check for each run, and values that keep their type and shape
 * from one event to the next. */
#pragma once

#include "libctfread/decode/decoder.h"

struct run_field {
  uint64_t mask, sign;
  uint32_t byte, shift;
  uint64_t *content;
};

struct run {
  uint64_t padding, bits;
  const struct run_field *fields_end; /* They start where those of the run before end. */
  struct ctfread_value *string;       /* One that follows them, or NULL. */
};

struct run_plan {
  const struct run *runs, *runs_end;
  const struct run_field *fields;
  bool is_fixed; /* It is one run, with no string. */
  const struct ctfread_value *roots[CTFREAD_SCOPES - CTFREAD_STREAM_CONTEXT];
};

/* Gives runs to each class whose plan has nothing else in it. */
void compile_runs(struct builder *builder);

static inline void load_fields(const struct run_field *field, const struct run_field *end,
                               const uint8_t *bytes) {
  for (; field < end; field++) {
    uint64_t bits = load_little(bytes + field->byte) >> field->shift & field->mask;
    *field->content = (bits ^ field->sign) - field->sign;
  }
}

/* Takes positions as struct decoder has them, and returns where the event ends; or 0 if it is not
 * all in memory. Any bits are a valid integer, so a caller that only checks need not load them. */
static inline uint64_t decode_runs(const struct run_plan *plan, uintptr_t origin, uint64_t at,
                                   uint64_t limit, bool with_values) {
  const struct run_field *field = plan->fields;
  for (const struct run *run = plan->runs; run < plan->runs_end; run++) {
    at = (at + run->padding) & ~run->padding;
    const uint8_t *bytes = (const uint8_t *)(origin + (uintptr_t)(at / 8));
    at += run->bits;
    if (__builtin_expect(at > limit, 0))
      return 0;
    if (with_values)
      load_fields(field, run->fields_end, bytes);
    field = run->fields_end;
    if (!run->string)
      continue;
    const uint8_t *text = bytes + run->bits / 8, *end = memchr(text, 0, (limit - at) / 8);
    if (__builtin_expect(!end, 0))
      return 0;
    if (with_values) {
      run->string->bytes = text;
      run->string->count = end - text;
    }
    at += 8 * (uint64_t)(end - text + 1);
  }
  return at;
}
