/* A field as the output will have it: its type in the input, fitted to the target format. The
 * writers of metadata print shapes, and the encoder follows them. */
#pragma once

#include "libctfread/model/model.h"

/* Values that the converter supplies. The first ones are those of enum role. */
enum given {
  GIVEN_PROCESS = ROLE_COUNT,
  GIVEN_SOURCE_STREAM,
  GIVEN_PID,
  GIVEN_PROCESS_NAME,
  GIVEN_MISSING,
  GIVEN_ORIGIN,                                 /* Plus an enum origin_field. */
  GIVEN_PRIVATE = GIVEN_ORIGIN + ORIGIN_FIELDS, /* Three texts; see environment.c. */
  GIVEN_COUNT = GIVEN_PRIVATE + 3,
};

enum origin {
  FROM_MEMBER, /* Member `from` of the input's structure or variant; or an element. */
  FROM_LENGTH, /* The length of that member, which CTF 1.6 keeps inside it. */
  FROM_GIVEN,  /* `from` is an enum given. */
  FROM_CODEC,  /* The packer fills it in. */
};

struct shape {
  struct ctfread_type type; /* Not its members, element and roles: those are the input's. */
  const char *name;
  const char *tsdl_name;       /* The name in TSDL. */
  const char *reference;       /* `type.location` in TSDL; NULL where there is none. */
  const struct member *option; /* In a variant: the input's, for its ranges. */
  enum origin origin;
  int from;
  struct shape *first, *next; /* The members or the element, as a list. */
};

/* What the lowering of one scope needs to know. */
struct lowering {
  enum ctf_version target;
  struct pool *pool;
  const struct ctfread_type *scopes[CTFREAD_SCOPES];
  bool has_origin, drops_pid; /* For `omits`. */
  bool all_bytes;             /* Every number starts on a byte. */
  /* Top-level members for which this returns true are left out. It may be NULL. */
  bool (*omits)(const struct lowering *lowering, enum ctfread_scope scope,
                const struct member *member);
  char refusal[512]; /* The first field that the target cannot hold, and why; or "". */
};

/* The shape of one of `lowering->scopes`; an empty structure where that is NULL. */
struct shape *shape_of_scope(struct lowering *lowering, enum ctfread_scope scope);

/* Byte-packed and little-endian fields of the converter's own. */
struct shape *shape_number(struct pool *pool, const char *name, unsigned bits, enum origin origin,
                           int from);
struct shape *shape_bytes(struct pool *pool, const char *name, unsigned count, enum origin origin,
                          int from);
struct shape *shape_string(struct pool *pool, const char *name, enum given from);
struct shape *shape_structure(struct pool *pool);

/* Adds a member before another, or at the end if that is NULL. */
void shape_insert(struct shape *structure, struct shape *member, const struct shape *before);
const struct shape *shape_member(const struct shape *structure, const char *name);
size_t shape_member_count(const struct shape *structure);

/* Whether two shapes are declared and encoded alike. */
bool shape_equal(const struct shape *a, const struct shape *b);

/* Whether its values are bytes in a row: a text or a blob. */
static inline bool shape_is_bytes(const struct shape *shape) {
  return shape->type.kind == TYPE_ARRAY && (shape->type.encoding || shape->type.is_blob);
}

const char *version_name(enum ctf_version version);
