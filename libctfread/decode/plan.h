/* A plan is a flat list of steps that decodes some scopes into an array of values, a frame. Each
 * field has a fixed slot there; only the elements of arrays get frames of their own. */
#pragma once

#include "libctfread/model/model.h"

enum {
  FRAME_PACKET_HEADER,
  FRAME_PACKET_CONTEXT,
  FRAME_EVENT_HEADER,
  FRAME_EVENT,   /* Both contexts and the payload. */
  FRAME_ELEMENT, /* Plus the number of arrays around the element's array. */
  FRAME_COUNT = FRAME_ELEMENT + MODEL_MAX_DEPTH,
};

enum step_code {
  STEP_END,
  STEP_LITTLE, /* An integer, or a double, that one 8-byte load covers. */
  STEP_BIG,
  STEP_NUMBER, /* Any other number. */
  STEP_STRING,
  STEP_STRUCT,
  STEP_VARIANT,
  STEP_OPTIONAL,
  STEP_JUMP,
  STEP_BYTES,     /* A blob, or a string with a length. */
  STEP_PACKED,    /* An array of numbers, which are decoded on demand. */
  STEP_ARRAY,     /* The steps of an element follow, up to their own STEP_END. */
  STEP_ROLES,     /* Notes the value just decoded under its roles. */
  STEP_BYTE_EDGE, /* The byte order changes here, which it may only do between bytes. */
};

/* Where a length or a selector is: a slot, and in rare cases names to follow from there. */
struct operand {
  uint32_t frame, slot;
  const char *const *rest;
  size_t rest_count;
};

/* A range of a selector, and the option that it chooses. */
struct branch {
  struct range range;
  uint32_t option, first_step;
};

struct step {
  uint8_t code;
  uint8_t frame; /* STEP_ARRAY: that of its elements. */
  uint32_t slot;
  uint32_t bits;
  uint32_t padding;           /* The alignment less one. */
  struct ctfread_value value; /* What the slot gets, but for the content. */
  union {
    struct {
      uint64_t mask, sign; /* `sign` is the top bit of a signed integer, or 0. */
    };
    struct {
      const struct operand *operand; /* NULL for a fixed length. */
      const struct branch *branches; /* `bits` of them */
    };
  };
  uint32_t inner; /* The slot of a structure's first member, or of a variant's option. */
  uint32_t after; /* The step after all that belongs to this one. */
};

struct plan {
  uint32_t slots;
  int32_t root[CTFREAD_SCOPES]; /* The slot of each scope that it decodes, or -1. */
  struct step steps[];
};

/* An event header that is only an id and a timestamp, where the id is below `id_count`. */
struct short_header {
  uint64_t padding, bits;
  struct header_field {
    uint64_t mask;
    uint32_t byte, shift, slot;
  } id, time;
  uint64_t id_count;
  const struct ctfread_class **classes; /* By id; NULL where there is none. */
};

/* ctfread_value.reserved of an array. The low three bits tell where a packed one starts. */
enum { ARRAY_FIRST_BIT = 7, ARRAY_PACKED = 8, ARRAY_REPEATED = 16 };

struct builder;
/* Gives a finished model its plans. */
void compile_plans(struct builder *builder);
/* NULL if the stream's event header is of another kind. */
const struct short_header *find_short_header(struct builder *builder,
                                             const struct stream_class *stream);
