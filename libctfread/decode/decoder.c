/* Runs plans. The common steps are in run() itself, which keeps the position in a register. */
#include "libctfread/decode/decoder.h"

/* One call of decode(). */
struct job {
  struct decoder *decoder;
  const struct step *steps;
  struct ctfread_value *elements[FRAME_COUNT - FRAME_ELEMENT];
};

static enum decode_status run(struct job *job, const struct step *step,
                              struct ctfread_value *frame);

static enum decode_status fault(struct decoder *d, const char *cause) {
  d->fault = cause;
  return DECODE_FAULT;
}

static inline uint64_t aligned(uint64_t at, uint64_t padding) {
  return (at + padding) & ~padding;
}

static void *take(struct decoder *d, uint64_t size) {
  void *memory = size + d->pool->total <= DECODE_MAX_MEMORY ? pool_take(d->pool, size) : NULL;
  if (!memory)
    d->fault = "its values need more than the limit of 256 MiB of memory";
  return memory;
}

static const struct ctfread_value *follow(const struct ctfread_value *value,
                                          const struct operand *operand) {
  for (size_t i = 0;; i++) {
    while (value->kind == CTFREAD_VARIANT)
      value = value->members;
    if (i == operand->rest_count)
      break;
    int member = value->kind == CTFREAD_STRUCT ? type_member(value->type, operand->rest[i]) : -1;
    if (member < 0)
      return NULL;
    value = &value->members[member];
  }
  return value->kind >= CTFREAD_UNSIGNED && value->kind <= CTFREAD_BOOL ? value : NULL;
}

static inline const struct ctfread_value *fetch(struct job *job, const struct operand *operand) {
  const struct ctfread_value *frame = operand->frame < FRAME_ELEMENT
                                          ? job->decoder->frames[operand->frame]
                                          : job->elements[operand->frame - FRAME_ELEMENT];
  const struct ctfread_value *value = &frame[operand->slot];
  if (__builtin_expect(value->kind == CTFREAD_UNSIGNED, 1) && !operand->rest_count)
    return value;
  value = follow(value, operand);
  if (!value)
    job->decoder->fault = "the field that gives a length or a selector is absent";
  return value;
}

static enum decode_status read_leb128(struct decoder *d, struct ctfread_value *value) {
  bool is_signed = value->kind == CTFREAD_SIGNED;
  value->u = 0;
  for (uint64_t shift = 0;; shift += 7) {
    if (d->at + 8 > d->limit)
      return DECODE_SHORT;
    uint64_t byte = *byte_at(d, d->at), part = byte & 0x7f;
    d->at += 8;
    if (shift < 64)
      value->u |= part << shift;
    if (shift >= 63) {
      /* Whatever does not fit must only repeat the sign. */
      uint64_t filler = is_signed && value->i < 0 ? 0x7f : 0;
      if ((part ^ filler) >> (shift == 63))
        return fault(d, "a variable-length integer is over the limit of 64 bits");
    }
    if (byte & 0x80)
      continue;
    value->count = shift < 57 ? shift + 7 : 64; /* A timestamp replaces just so many bits. */
    if (is_signed && (byte & 0x40) && shift < 57)
      value->u |= ~low_bits(shift + 7);
    return DECODE_DONE;
  }
}

static enum decode_status read_number(struct decoder *d, struct ctfread_value *value) {
  const struct ctfread_type *type = value->type;
  if (type->variable_length)
    return read_leb128(d, value);
  if (type->unit_bits && d->at % type->unit_bits + type->bits > type->unit_bits)
    d->at += type->unit_bits - d->at % type->unit_bits;
  if (d->at + type->bits > d->limit)
    return DECODE_SHORT;
  if (value->kind == CTFREAD_WIDE) {
    value->count = (type->bits + 7) / 8;
    uint8_t *bytes = take(d, value->count);
    if (!bytes)
      return DECODE_FAULT;
    wide_number_at(type, byte_at(d, d->at), d->at % 8, bytes);
    value->bytes = bytes;
  } else {
    *value = number_at(type, byte_at(d, d->at), d->at % 8);
  }
  d->at += type->bits;
  return DECODE_DONE;
}

static enum decode_status transcode(struct decoder *d, struct ctfread_value *value,
                                    const uint8_t *bytes, uint64_t size) {
  char *text = take(d, 2 * size);
  if (!text)
    return DECODE_FAULT;
  value->text = text;
  const struct ctfread_type *type = value->type;
  value->count = strnlen(
      text, text_to_utf8(type->converter, text_unit_size(type->encoding), bytes, size, text));
  return DECODE_DONE;
}

static enum decode_status read_wide_string(struct decoder *d, struct ctfread_value *value) {
  unsigned unit = 8 * text_unit_size(value->type->encoding);
  for (uint64_t start = d->at; d->at + unit <= d->limit;) {
    bool ends = !load_bits(byte_at(d, d->at), 0, unit, false);
    d->at += unit;
    if (ends)
      return transcode(d, value, byte_at(d, start), (d->at - start) / 8);
  }
  return DECODE_SHORT;
}

static enum decode_status read_bytes(struct decoder *d, struct ctfread_value *value) {
  uint64_t size = value->count;
  const uint8_t *bytes = byte_at(d, d->at);
  if (d->at + 8 * size > d->limit)
    return DECODE_SHORT;
  if (d->at % 8) { /* Characters may be declared with an alignment of 1. */
    uint8_t *copy = take(d, size + LOAD_SLACK);
    if (!copy)
      return DECODE_FAULT;
    for (uint64_t i = 0; i < size; i++)
      copy[i] = load_bits(bytes + i, d->at % 8, 8, value->type->element->big_endian);
    bytes = copy;
  }
  d->at += 8 * size;
  if (value->type->encoding > TEXT_UTF8)
    return transcode(d, value, bytes, size);
  value->bytes = bytes;
  if (value->kind == CTFREAD_STRING)
    value->count = strnlen(value->text, size);
  return DECODE_DONE;
}

static enum decode_status read_packed(struct decoder *d, struct ctfread_value *value) {
  const struct ctfread_type *element = value->type->element;
  value->bytes = byte_at(d, d->at);
  value->reserved = ARRAY_PACKED | d->at % 8;
  if (value->count)
    d->at += (value->count - 1) * number_stride(element) + element->bits;
  return d->at > d->limit ? DECODE_SHORT : DECODE_DONE;
}

static enum decode_status read_element(struct job *job, const struct step *step,
                                       const struct ctfread_value **element) {
  uint64_t slots = 1 + (uint64_t)step->value.type->element->slots;
  struct ctfread_value *frame = take(job->decoder, slots * sizeof *frame);
  if (!frame)
    return DECODE_FAULT;
  *element = job->elements[step->frame - FRAME_ELEMENT] = frame;
  return run(job, step + 1, frame);
}

static enum decode_status read_elements(struct job *job, const struct step *step,
                                        struct ctfread_value *value) {
  struct decoder *d = job->decoder;
  struct ctfread_value *elements = NULL;
  for (uint32_t i = 0; i < value->count; i++) {
    uint64_t start = d->at;
    const struct ctfread_value *element;
    enum decode_status status = read_element(job, step, &element);
    if (status)
      return status;
    if (i == 0 && d->at == start) { /* It read nothing, so all the others are the same. */
      value->members = element;
      value->reserved = ARRAY_REPEATED;
      break;
    }
    if (i == 0)
      value->members = elements = take(d, (uint64_t)value->count * sizeof *elements);
    if (!elements)
      return DECODE_FAULT;
    elements[i] = *element;
  }
  return DECODE_DONE;
}

static enum decode_status read_array(struct job *job, const struct step *step,
                                     struct ctfread_value *value) {
  struct decoder *d = job->decoder;
  uint64_t length = value->type->length, least;
  if (step->operand) {
    const struct ctfread_value *field = fetch(job, step->operand);
    if (!field)
      return DECODE_FAULT;
    length = field->u;
  }
  if (__builtin_mul_overflow(length, value->type->element->min_bits, &least) ||
      least > d->end - d->at)
    return DECODE_OVERRUN;
  if (length > UINT32_MAX)
    return fault(d, "an array has more than the limit of 2^32 - 1 elements");
  value->count = length;
  if (step->code == STEP_BYTES)
    return read_bytes(d, value);
  return step->code == STEP_PACKED ? read_packed(d, value) : read_elements(job, step, value);
}

static void note_roles(struct decoder *d, const struct ctfread_value *value, uint64_t end) {
  const struct ctfread_type *type = value->type;
  d->seen.roles |= type->roles;
  if (type->kind == TYPE_ARRAY) {
    for (size_t i = 0; i < sizeof d->seen.uuid; i++)
      d->seen.uuid[i] = type->is_blob ? value->bytes[i] : ctfread_element(value, i).u;
    return;
  }
  unsigned bits = type->variable_length ? value->count : type->bits;
  for (unsigned roles = type->roles; roles; roles &= roles - 1) {
    int role = __builtin_ctz(roles);
    d->seen.value[role] = value->u;
    d->seen.bits[role] = bits;
    d->seen.end[role] = end;
    d->seen.type[role] = type;
  }
  if (type->roles & ROLE_BIT(ROLE_TIME))
    d->clock = clock_updated(d->clock, value->u, low_bits(bits));
}

static bool is_present(const struct ctfread_type *optional, uint64_t selector) {
  for (size_t i = 0; i < optional->range_count; i++)
    if (range_holds(optional->ranges[i], selector))
      return true;
  return !optional->range_count && selector;
}

/* The steps that run() leaves to a function. Moves `*next` if they branch. */
static enum decode_status run_rare(struct job *job, const struct step *step,
                                   struct ctfread_value *value, const struct step **next) {
  struct decoder *d = job->decoder;
  if (d->at > d->limit)
    return DECODE_SHORT;
  if (step->code == STEP_BYTE_EDGE)
    return d->at % 8 ? fault(d, "the byte order changes within a byte") : DECODE_DONE;
  *value = step->value;
  if (step->code == STEP_NUMBER)
    return read_number(d, value);
  if (step->code == STEP_STRING)
    return read_wide_string(d, value);
  if (step->code == STEP_OPTIONAL) {
    const struct ctfread_value *selector = fetch(job, step->operand);
    if (selector && !is_present(value->type, selector->u))
      *next = job->steps + step->after;
    return selector ? DECODE_DONE : DECODE_FAULT;
  }
  if (step->code == STEP_ARRAY)
    *next = job->steps + step->after;
  return read_array(job, step, value);
}

static inline const struct branch *choose(struct job *job, const struct step *step) {
  const struct ctfread_value *selector = fetch(job, step->operand);
  if (!selector)
    return NULL;
  for (uint32_t i = 0; i < step->bits; i++)
    if (range_holds(step->branches[i].range, selector->u))
      return &step->branches[i];
  job->decoder->fault = "the tag of a variant selects none of its options";
  return NULL;
}

static inline void set_integer(struct ctfread_value *value, const struct step *step,
                               uint64_t bits) {
  *value = step->value;
  value->u = (bits ^ step->sign) - step->sign;
}

static enum decode_status run(struct job *job, const struct step *step,
                              struct ctfread_value *frame) {
  struct decoder *d = job->decoder;
  uint64_t at = d->at;
  const uint64_t limit = d->limit;
  for (;;) {
    struct ctfread_value *value = &frame[step->slot];
    const struct step *next = step + 1;
    if (__builtin_expect(step->code == STEP_LITTLE, 1)) {
      at = aligned(at, step->padding);
      if (at + step->bits > limit)
        return DECODE_SHORT;
      set_integer(value, step, load_little(byte_at(d, at)) >> at % 8 & step->mask);
      at += step->bits;
      step = next;
      continue;
    }
    switch (step->code) {
    case STEP_END:
      d->at = at;
      return at > limit ? DECODE_SHORT : DECODE_DONE;
    case STEP_BIG:
      at = aligned(at, step->padding);
      if (at + step->bits > limit)
        return DECODE_SHORT;
      set_integer(value, step, load_big(byte_at(d, at)) << at % 8 >> (64 - step->bits));
      at += step->bits;
      break;
    case STEP_STRUCT:
      at = aligned(at, step->padding);
      *value = step->value;
      value->members = &frame[step->inner];
      break;
    case STEP_VARIANT: {
      const struct branch *branch = choose(job, step);
      if (!branch)
        return DECODE_FAULT;
      *value = step->value;
      value->members = &frame[step->inner];
      value->count = branch->option;
      next = job->steps + branch->first_step;
      break;
    }
    case STEP_JUMP:
      next = job->steps + step->after;
      break;
    case STEP_ROLES:
      note_roles(d, value, at);
      break;
    case STEP_STRING:
      if (step->value.type->encoding <= TEXT_UTF8) {
        at = aligned(at, step->padding);
        const uint8_t *text = byte_at(d, at);
        const uint8_t *end = at < limit ? memchr(text, 0, (limit - at) / 8) : NULL;
        if (!end)
          return DECODE_SHORT;
        *value = step->value;
        value->bytes = text;
        value->count = end - text;
        at += 8 * (uint64_t)(end - text + 1);
        break;
      }
      __attribute__((fallthrough));
    default: {
      const struct step *after = next;
      d->at = aligned(at, step->padding);
      enum decode_status status = run_rare(job, step, value, &after);
      if (status)
        return status;
      at = d->at;
      next = after;
    }
    }
    step = next;
  }
}

enum decode_status decode(struct decoder *decoder, const struct plan *plan, unsigned frame) {
  struct job job;
  job.decoder = decoder;
  job.steps = plan->steps;
  return run(&job, plan->steps, decoder->frames[frame]);
}
