/* What the front ends share while they build a model. A fault in the metadata jumps out of all of
 * them at once, so everything that they allocate belongs to the builder. */
#pragma once

#include <setjmp.h>

#include "libctfread/model/model.h"
#include "libctfread/model/names.h"

enum { FAULT_SIZE = 400 };

/* As bits: the integers that some ranges fit. */
enum signedness { FITS_UNSIGNED = 1, FITS_SIGNED = 2 };

/* A location as the metadata gives it. */
struct reference {
  bool absolute;
  enum ctfread_scope scope; /* If absolute. */
  const void *owner;        /* TSDL: the identity of the structure that has names[0], if known. */
  size_t up;                /* CTF 2: how many structures outwards a relative one starts. */
  const char *const *names;
  size_t count;
  const char *text; /* For messages. */
  unsigned line;
  unsigned unfit; /* CTF 2: the signedness that its user's ranges do not fit. */
  bool used;      /* Some scope holds it. */
  struct reference *next;
};

struct builder {
  struct model *model;
  struct pool scratch; /* Freed once the model is done. */
  struct names names;
  unsigned line;  /* Where a fault is reported; 0 is nowhere. */
  uint64_t steps; /* Work so far, which aliases can multiply. */
  struct env_entry **env_end;
  struct clock_class **clocks_end;
  struct stream_class **streams_end;
  void (*release)(void *held); /* Frees what a front end holds outside the pools. */
  void *held;
  char fault[FAULT_SIZE];
  jmp_buf escape;
};

_Noreturn void build_fail(struct builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Notes a breach of the specification that does not hinder reading. */
void build_flaw(struct builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed memory that lasts as long as the model, or only while it is built. */
void *build_take(struct builder *builder, size_t size) __attribute__((returns_nonnull));
void *build_scratch(struct builder *builder, size_t size) __attribute__((returns_nonnull));
void *build_copy(struct builder *builder, const void *from, size_t size);
const char *build_text(struct builder *builder, const char *text);

/* Makes room for item `count` of a scratch array that starts as NULL. */
void *build_grow(struct builder *builder, void *array, size_t count, size_t item_size);

void build_spend(struct builder *builder, uint64_t steps);

/* Adds a name, which must last while the model is built. False if the owner has it already. */
bool build_name(struct builder *builder, const void *owner, const char *name, const void *value);

struct ctfread_type *type_new(struct builder *builder, enum type_kind kind);
struct ctfread_type *type_copy(struct builder *builder, const struct ctfread_type *type);

/* Works out what follows from a type's parts, and checks the limits. Returns `type`. */
struct ctfread_type *type_finish(struct builder *builder, struct ctfread_type *type);

/* From UTF-16 or UTF-32 to UTF-8. It lasts as long as the model. */
iconv_t build_converter(struct builder *builder, enum text_encoding encoding);

uint32_t build_alignment(struct builder *builder, uint64_t bits);

/* `value` needs its kind and content; a text is copied. */
void build_env(struct builder *builder, const char *name, struct ctfread_value value);

/* Checks a filled-in clock class, and adds it. */
void build_add_clock(struct builder *builder, struct clock_class *clock);
struct clock_class *build_find_clock(struct builder *builder, const char *name);

struct stream_class *build_add_stream(struct builder *builder, uint64_t id);
struct stream_class *build_find_stream(struct builder *builder, uint64_t id);
void build_add_class(struct stream_class *stream, struct ctfread_class *event_class);
/* Sets the members that the class's URI gives. */
void build_declared(struct builder *builder, struct ctfread_class *event_class);

/* resolve.c: a scope's type with its locations made absolute. It may use the scopes before it. */
const struct ctfread_type *resolve_scope(struct builder *builder,
                                         const struct ctfread_type *const scopes[CTFREAD_SCOPES],
                                         enum ctfread_scope scope);

/* resolve.c: fills in the ranges of a TSDL variant's options from the labels of its tag. */
void match_options(struct builder *builder, struct member *options, size_t count,
                   const struct ctfread_type *tag);

/* finish.c: resolves, checks and sorts what a front end has declared. */
void build_finish(struct builder *builder);
