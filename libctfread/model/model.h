/* What a trace's metadata says, the same for CTF 1.6, 1.8 and 2. In a finished model aliases are
 * gone, every location is absolute, and special fields are known by their role, not their name. */
#pragma once

#include <iconv.h>

#include "common/format/ids.h"
#include "ctfread.h"
#include "libctfread/model/pool.h"

enum {
  MODEL_MAX_DEPTH = 100,       /* Types within types. */
  MODEL_MAX_FIELDS = 1 << 16,  /* In one scope, with aliases written out. */
  MODEL_MAX_BITS = 1 << 16,    /* Of one number. */
  MODEL_MAX_ALIGN = 1 << 30,   /* Bits. */
  MODEL_MAX_TEXT = 64 << 20,   /* Bytes of a metadata file. */
  MODEL_MAX_MEMORY = 256 << 20 /* Bytes that one model may take. */
};

enum ctf_version { CTF_1_6, CTF_1_8, CTF_2 };

enum type_kind {
  TYPE_INTEGER, /* With `mappings`, an enumeration. */
  TYPE_BOOL,
  TYPE_FLOAT,
  TYPE_STRING, /* Ends in a NUL. */
  TYPE_STRUCT,
  TYPE_VARIANT,
  TYPE_OPTIONAL,
  TYPE_ARRAY, /* Also sequences, blobs, and strings that have a length. */
};

enum text_encoding {
  TEXT_NONE,
  TEXT_UTF8,
  TEXT_UTF16BE,
  TEXT_UTF16LE,
  TEXT_UTF32BE,
  TEXT_UTF32LE,
  TEXT_ENCODINGS
};

enum array_length {
  LENGTH_FIXED,  /* `length` */
  LENGTH_FIELD,  /* The field at `location` */
  LENGTH_INLINE, /* CTF 1.6: an integer of type `length_type` comes first */
};

/* A type has a set of these, as bits: ROLE_BIT(ROLE_MAGIC). */
enum role {
  ROLE_MAGIC,
  ROLE_UUID, /* On an array of 16 bytes. All others are on integers. */
  ROLE_STREAM_CLASS,
  ROLE_STREAM_INSTANCE,
  ROLE_PACKET_SIZE,
  ROLE_CONTENT_SIZE,
  ROLE_TIME, /* Of a packet's beginning, or of an event. */
  ROLE_END_TIME,
  ROLE_DISCARDED,
  ROLE_SEQUENCE,
  ROLE_SEQUENCE_BITS, /* CTF 1.6: how many bits of the sequence number count. */
  ROLE_EVENT_CLASS,
  ROLE_COUNT,
};
#define ROLE_BIT(role) (1u << (role))

/* Inclusive. The bounds of a signed integer's range are int64_t in disguise. */
struct range {
  uint64_t low, high;
};

struct mapping {
  const char *label; /* Several mappings may have the same one. */
  struct range range;
};

struct member {
  const char *name;    /* As users see it: without TSDL's leading underscore. May be "" in CTF 2. */
  const char *written; /* As the metadata spells it. */
  const struct ctfread_type *type;
  const struct range *ranges; /* Of a variant's option: the selector values that choose it. */
  size_t range_count;
};

/* Where a length or a selector is. `path` has the `name` of one structure member after another,
 * from the root of `scope`; arrays, variants and optionals on the way take no step. */
struct location {
  enum ctfread_scope scope;
  const char *const *path;
  size_t length;
  const struct ctfread_type *target;
  /* For the decoder: the first `shared` names lead to a structure that also holds the user. */
  size_t shared;
};

struct clock_class {
  const char *name, *description; /* The description may be NULL. */
  bool has_uuid, absolute;        /* Absolute: its origin is the Unix epoch. */
  uint8_t uuid[16];
  uint64_t frequency, precision;
  int64_t offset_seconds, offset_cycles;
  struct clock_class *next;
};

struct reference;

struct ctfread_type {
  enum type_kind kind;
  uint32_t align; /* Bits. 1 for variants and optionals, which leave it to what they hold. */
  unsigned roles;

  /* Integers, booleans and floats. */
  uint32_t bits;
  uint32_t mantissa_digits; /* As FLT_MANT_DIG; the exponent has the other bits. */
  uint8_t base;             /* 2, 8, 10 or 16 */
  bool is_signed, big_endian;
  bool native_order;    /* Until the model is finished: `big_endian` is to be the trace's. */
  bool reversed_bits;   /* CTF 2: the bit order is not the usual one of its byte order. */
  bool variable_length; /* CTF 2: LEB128; `bits` is 64. */
  bool is_enum;
  bool is_bit_map;    /* CTF 2: the ranges of `mappings` are of bit indexes. */
  uint32_t unit_bits; /* CTF 1.6 `T name:bits`: it does not cross a unit of this size. */
  const struct mapping *mappings;
  size_t mapping_count;
  const struct clock_class *clock;

  /* Strings, characters, and arrays of bytes that are read as a string. */
  enum text_encoding encoding;
  iconv_t converter; /* To UTF-8, from any other encoding. The model owns it. */

  /* Structures and variants. */
  const struct member *members;
  size_t member_count;

  /* Arrays and optionals. */
  const struct ctfread_type *element;
  enum array_length length_kind;
  uint64_t length;
  const struct ctfread_type *length_type;
  bool is_blob;
  const struct range *ranges; /* The values of an integer selector that make an optional present. */
  size_t range_count;

  /* Variants, optionals and LENGTH_FIELD arrays. */
  struct location location;
  struct reference *reference; /* The location as the metadata gave it. */

  /* Worked out by type_finish(). */
  uint32_t depth, weight; /* Levels of types, and types in all. */
  uint32_t slots;         /* Values that it decodes into besides its own. */
  uint64_t min_bits;
  bool has_reference;
  unsigned inner_roles; /* Its own roles, and those of all that it holds. */
  const void *identity; /* What copies of one structure share. */
};

struct plan;
struct run_plan;
struct short_header;

struct ctfread_class {
  uint64_t id; /* First, here and in a stream class: both are sorted and searched by it. */
  const char *name;
  size_t index; /* ctfread_item.class_index */
  const struct ctfread_trace *trace;
  const struct stream_class *stream;
  const struct ctfread_type *context, *payload; /* Structures, or NULL. */
  bool has_log_level;
  int64_t log_level;
  const char *emf_uri; /* May be NULL. The next four are taken from it. */
  enum ctfread_class_kind kind;
  const char *file, *format;
  unsigned file_line;
  unsigned line;
  int stack_member, missing_member; /* `stack` and `missing_fields` in `context`, or -1. */
  const uint32_t *declared; /* With `missing_fields`: the payload's member for each of its bits. */
  size_t declared_count;
  const struct plan *plan;
  const struct run_plan *runs; /* A faster way to the same values, or NULL. */
  struct ctfread_class *next;
};

/* Where every event of a stream class has some number: a member of a scope, or member -1. */
struct member_place {
  enum ctfread_scope scope;
  int member;
};

/* Since version 2, what a packet of ctftrace says of where its events come from. */
enum origin_field {
  ORIGIN_BEFORE,
  ORIGIN_DISCARDED,
  ORIGIN_WAITED,
  ORIGIN_PROCESS,
  ORIGIN_RING,
  ORIGIN_COUNT,
  ORIGIN_FIELDS,
};
extern const char *const origin_names[ORIGIN_FIELDS];

struct stream_class {
  uint64_t id;
  const struct model *model;
  const struct ctfread_type *packet_context, *event_header, *event_context; /* May be NULL. */
  const struct clock_class *clock; /* NULL where nothing has a time. */
  bool timeless; /* CTF 1.6: its headers have timestamps, as they must, but these mean nothing. */
  /* CTF 1.6: it follows an event header whose id has all bits set. Its missing_fields bitmap is not
   * a member, since its length depends on the event. */
  const struct ctfread_type *extended_header;
  struct ctfread_class **classes; /* Sorted by id. */
  size_t class_count;
  struct member_place pid, tid;
  bool has_origin;
  struct member_place origin[ORIGIN_FIELDS]; /* In the packet header; in CTF 1.6, its context. */
  unsigned line;
  const struct plan *context_plan, *header_plan, *extended_plan;
  const struct short_header *short_header;
  struct ctfread_class *declared; /* A list, while the model is built. */
  struct stream_class *next;
};

struct env_entry {
  const char *name;
  struct ctfread_value value;
  struct env_entry *next;
};

struct model {
  enum ctf_version version; /* In CTF 1.6 packet sizes count bytes, in the others bits. */
  bool big_endian, has_uuid;
  bool ours;       /* ctftrace wrote it... */
  bool has_origin; /* ...in version 2 or later... */
  bool is_tree;    /* ...and events describe its processes. */
  uint8_t uuid[16];
  const struct ctfread_type *packet_header; /* May be NULL. */
  struct env_entry *env;                    /* Lists, in the metadata's order... */
  struct clock_class *clocks;
  struct stream_class *streams;
  struct stream_class **streams_by_id; /* ...and sorted. */
  size_t stream_count;
  const struct plan *header_plan;
  uint32_t event_slots; /* The most values that the plan of a class needs. */
  const char *flaw;     /* The first breach of the specification that does not hinder reading. */
  iconv_t converters[TEXT_ENCODINGS]; /* NULL until one is needed. */
  struct pool pool;
};

/* What a packet's header and context say. */
struct packet {
  const struct stream_class *stream;
  unsigned roles;             /* ROLE_BIT of each role that it has. */
  uint64_t value[ROLE_COUNT]; /* By role, as stored. */
  uint8_t bits[ROLE_COUNT];   /* The width of each. */
  uint64_t offset, size;      /* In its file, in bytes. */
  uint64_t events_at;         /* In bits from its start: the end of its context... */
  uint64_t content_bits;      /* ...and of its events. */
  uint64_t begin_cycles, end_cycles;
  const struct ctfread_value *header, *context; /* May be NULL. */
};

static inline bool packet_has(const struct packet *packet, enum role role) {
  return packet->roles & ROLE_BIT(role);
}

/* CTF 2's names of the roles and of the scopes. Each list ends in NULL. */
extern const char *const ctf2_roles[ROLE_COUNT + 1], *const ctf2_scopes[CTFREAD_SCOPES + 1];

/* Whether `convert --encrypt` added it, for the private entries of the environment. */
bool is_private_stream(const struct stream_class *stream);

/* The index of a member of a structure (which may be NULL), or -1. */
int type_member(const struct ctfread_type *type, const char *name);

/* Whether a payload's member is a length or padding that ctftrace adds to the declared fields. */
bool member_is_added(const struct ctfread_type *payload, size_t index);

/* Whether the environment's tracer_name starts with `prefix`. */
bool model_tracer_is(const struct model *model, const char *prefix);

const struct ctfread_value *env_find(const struct env_entry *env, const char *name);
const struct stream_class *model_stream(const struct model *model, uint64_t id);
const struct ctfread_class *stream_event_class(const struct stream_class *stream, uint64_t id);

static inline unsigned text_unit_size(enum text_encoding encoding) {
  return encoding >= TEXT_UTF32BE ? 4 : encoding >= TEXT_UTF16BE ? 2 : 1;
}

/* Converts whole units of `unit` bytes into at most 2 * size bytes, and returns how many. What is
 * no character becomes U+FFFD. */
size_t text_to_utf8(iconv_t converter, unsigned unit, const void *bytes, size_t size, char *out);

static inline bool range_holds(struct range range, uint64_t value) {
  return value - range.low <= range.high - range.low; /* Right for signed ranges too. */
}
