/* The TSDL parser, and what its parts share. It builds the model in one pass, with no syntax tree.
 */
#pragma once

#include "libctfread/tsdl/lexer.h"

enum name_space { NAMES_ALIAS, NAMES_STRUCT, NAMES_VARIANT, NAMES_ENUM, NAMES_FIELD, NAME_SPACES };

/* A pair of braces. The address of each of `spaces` owns names in the builder's table. */
struct lexical_scope {
  struct lexical_scope *outer;
  struct ctfread_type *compound; /* The structure or variant that it is the body of, or NULL. */
  struct member *members;
  char spaces[NAME_SPACES];
};

/* An event, until all streams are known. */
struct declared_event {
  struct ctfread_class *event_class;
  bool has_stream;
  uint64_t stream_id;
  uint64_t context_fields; /* CTF 1.6: so many of its first fields are its context. */
};

struct parser {
  struct lexer lexer;
  struct builder *builder;
  struct model *model;
  bool proposal; /* CTF 1.6 */
  struct lexical_scope *scope;
  unsigned depth;
  bool has_trace;
  unsigned trace_line, unnumbered_stream_line;
  struct declared_event *events;
  size_t event_count;
  struct clock_class **named_clocks; /* Declared or not. */
  size_t named_clock_count;
  struct reference *unplaced; /* Those that name no field around their declaration. */
};

/* tsdl.c: the whole front end. A NUL follows `text`. */
void parse_tsdl(struct builder *builder, const char *text, size_t size);

/* attributes.c: `key = value;` and `key := type;` */

enum value_kind { VALUE_NUMBER, VALUE_STRING, VALUE_WORDS, VALUE_TYPE };

struct attribute {
  const char *key;
  enum value_kind kind;
  bool negative;
  uint64_t magnitude;
  const char *text; /* A string, or words with their dots. */
  const struct ctfread_type *type;
};

/* Words with dots between them, as one text. */
const char *parse_dotted(struct parser *p, const char *what);
void parse_value(struct parser *p, struct attribute *attribute);

/* Reads a block in braces, and hands each attribute to `take`. */
typedef void attribute_taker(struct parser *p, const struct attribute *attribute, void *target);
void parse_attributes(struct parser *p, attribute_taker *take, void *target);

bool key_is(const struct attribute *attribute, const char *key);
_Noreturn void refuse_value(struct parser *p, const struct attribute *attribute,
                            const char *wanted);
uint64_t value_unsigned(struct parser *p, const struct attribute *attribute);
int64_t value_signed(struct parser *p, const struct attribute *attribute);
bool value_bool(struct parser *p, const struct attribute *attribute);
const char *value_string(struct parser *p, const struct attribute *attribute);
const char *value_name(struct parser *p, const struct attribute *attribute); /* Quoted or not. */
const struct ctfread_type *value_type(struct parser *p, const struct attribute *attribute);
void value_uuid(struct parser *p, const struct attribute *attribute, uint8_t uuid[16]);

enum byte_order { ORDER_NATIVE, ORDER_LITTLE, ORDER_BIG };
enum byte_order value_byte_order(struct parser *p, const struct attribute *attribute);

/* scalars.c: each starts after its keyword. */

const struct ctfread_type *parse_integer(struct parser *p);
const struct ctfread_type *parse_float(struct parser *p);
const struct ctfread_type *parse_string(struct parser *p);
const struct ctfread_type *parse_enum(struct parser *p);
const struct ctfread_type *plain_integer(struct parser *p, uint32_t bits);
/* The clock of this name, which may be declared later. */
struct clock_class *named_clock(struct parser *p, const char *name);

/* compounds.c */

const struct ctfread_type *parse_struct(struct parser *p);
const struct ctfread_type *parse_variant(struct parser *p);
/* The brackets after a name, if any. */
const struct ctfread_type *parse_dimensions(struct parser *p, const struct ctfread_type *element);
void add_member(struct parser *p, const char *name, const struct ctfread_type *type);

/* declarations.c */

void enter_scope(struct parser *p, struct ctfread_type *compound);
void leave_scope(struct parser *p);
const struct ctfread_type *find_name(struct parser *p, enum name_space space, const char *name);
const struct ctfread_type *known_name(struct parser *p, enum name_space space, const char *name);
void define_name(struct parser *p, enum name_space space, const char *name,
                 const struct ctfread_type *type);
const char *join_text(struct parser *p, const char *first, char between, const char *second);
bool is_keyword(const char *word);
bool starts_type(const struct token *token);

/* A type with no declared name after it. */
const struct ctfread_type *parse_type(struct parser *p);
/* A typedef, a typealias, a named type, or fields; up to and with the semicolon. */
void parse_declaration(struct parser *p);

/* blocks.c */
void parse_top_level(struct parser *p);

/* proposal.c: what only CTF 1.6 has. */
void proposal_begin(struct parser *p);
void proposal_stream_part(struct parser *p, const struct attribute *attribute,
                          struct stream_class *stream);
void proposal_finish_stream(struct parser *p, struct stream_class *stream);
void proposal_finish_event(struct parser *p, const struct declared_event *event);

/* roles.c: gives the fields with special names their roles, and each stream its clock. */
void assign_roles(struct parser *p);
