/* Structures, variants, arrays and sequences, and the references that the last two hold. */
#include <string.h>

#include "libctfread/tsdl/parser.h"

static const char *after_prefix(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static void split_names(struct parser *p, struct reference *reference, const char *text) {
  size_t count = 1;
  for (const char *c = text; *c; c++)
    count += *c == '.';
  const char **names = build_take(p->builder, count * sizeof *names);
  char *rest = build_copy(p->builder, text, strlen(text) + 1);
  for (size_t i = 0; i < count; i++)
    names[i] = strsep(&rest, ".");
  reference->names = names;
  reference->count = count;
}

/* Finds the structure around the declaration that has the first name, and returns that field. */
static const struct ctfread_type *find_owner(struct parser *p, struct reference *reference) {
  for (const struct lexical_scope *scope = p->scope; scope; scope = scope->outer) {
    if (!scope->compound || scope->compound->kind != TYPE_STRUCT)
      continue;
    const struct ctfread_type *field =
        names_find(&p->builder->names, &scope->spaces[NAMES_FIELD], reference->names[0]);
    if (field) {
      reference->owner = scope->compound->identity;
      return field;
    }
  }
  reference->next = p->unplaced;
  p->unplaced = reference;
  return NULL;
}

/* `*field` gets what it names where that is plain already, so that unused types are checked too. */
static struct reference *new_reference(struct parser *p, const char *text,
                                       const struct ctfread_type **field) {
  static const char *const roots[CTFREAD_SCOPES] = {
      "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
      "stream.event.context.", "event.context.",         "event.fields."};
  struct reference *reference = build_take(p->builder, sizeof *reference);
  reference->text = build_text(p->builder, text);
  reference->line = p->builder->line;
  *field = NULL;
  for (int scope = 0; scope < CTFREAD_SCOPES; scope++) {
    const char *rest = after_prefix(text, roots[scope]);
    if (rest) {
      reference->absolute = true;
      reference->scope = scope;
      split_names(p, reference, rest);
      return reference;
    }
  }
  split_names(p, reference, text);
  const struct ctfread_type *first = find_owner(p, reference);
  if (reference->count == 1)
    *field = first;
  return reference;
}

static void parse_length_field(struct parser *p, struct ctfread_type *array, const char *text) {
  const struct ctfread_type *field;
  array->reference = new_reference(p, text, &field);
  if (field && field->kind != TYPE_INTEGER)
    build_fail(p->builder, "`%s` is not an integer", text);
}

static void parse_named_length(struct parser *p, struct ctfread_type *array) {
  const char *text = parse_dotted(p, "a length");
  const char *variable = after_prefix(text, "env.");
  if (!variable) {
    array->length_kind = LENGTH_FIELD;
    parse_length_field(p, array, text);
    return;
  }
  const struct ctfread_value *value = env_find(p->model->env, variable);
  if (!value || value->kind != CTFREAD_UNSIGNED)
    build_fail(p->builder, "`%s` is not a length that the environment has declared", text);
  array->length = value->u;
}

/* CTF 1.6. A note may add the field that the length repeats, for converting back. */
static void parse_inline_length(struct parser *p, struct ctfread_type *array) {
  array->length_kind = LENGTH_INLINE;
  array->length_type = parse_type(p);
  if (array->length_type->kind != TYPE_INTEGER || array->length_type->bits > 64)
    build_fail(p->builder, "the length of a sequence needs an integer type of at most 64 bits");
  if (lexer_accept(&p->lexer, "="))
    parse_length_field(p, array, parse_dotted(p, "the name of a field"));
}

static void parse_length(struct parser *p, struct ctfread_type *array) {
  if (p->lexer.token.kind != TOKEN_WORD) {
    struct attribute length = {.key = "[length]"};
    parse_value(p, &length);
    array->length = value_unsigned(p, &length);
  } else if (!p->proposal) {
    parse_named_length(p, array);
  } else if (!lexer_accept(&p->lexer, "NR_FIELDS")) {
    parse_inline_length(p, array);
  }
}

const struct ctfread_type *parse_dimensions(struct parser *p, const struct ctfread_type *element) {
  if (!lexer_accept(&p->lexer, "["))
    return element;
  struct ctfread_type *array = type_new(p->builder, TYPE_ARRAY);
  enter_scope(p, NULL);
  parse_length(p, array);
  lexer_expect(&p->lexer, "]");
  array->element = element = parse_dimensions(p, element);
  leave_scope(p);
  if (element->kind == TYPE_INTEGER && element->bits == 8 && element->align <= 8 &&
      !element->is_enum)
    array->encoding = element->encoding;
  return type_finish(p->builder, array);
}

void add_member(struct parser *p, const char *name, const struct ctfread_type *type) {
  struct lexical_scope *scope = p->scope;
  if (is_keyword(name))
    build_flaw(p->builder, "the field name `%s` is a keyword; write `_%s`", name, name);
  const struct ctfread_type *inner = type;
  while (inner->element)
    inner = inner->element;
  if (inner->kind == TYPE_VARIANT && !inner->reference)
    build_fail(p->builder, "the variant `%s` has no tag", name);
  /* In its section 5.2, the proposal has the name `checksum` for the scheme too. */
  if (p->proposal && !strcmp(name, "checksum") &&
      names_find(&p->builder->names, &scope->spaces[NAMES_FIELD], name))
    name = "checksum_scheme";
  if (!build_name(p->builder, &scope->spaces[NAMES_FIELD], name, type))
    build_fail(p->builder, "there are two fields named `%s`", name);
  size_t count = scope->compound->member_count++;
  scope->members = build_grow(p->builder, scope->members, count, sizeof *scope->members);
  scope->members[count] = (struct member){.written = build_text(p->builder, name), .type = type};
}

/* A leading underscore only escapes a name, unless that would make two names one. */
static const char *shown_name(struct parser *p, const char *written) {
  const char *bare = written + strspn(written, "_");
  const void *fields = &p->scope->spaces[NAMES_FIELD];
  if (bare == written || (names_find(&p->builder->names, fields, bare) &&
                          names_find(&p->builder->names, fields, bare - 1)))
    return written;
  return written + 1;
}

static struct ctfread_type *parse_members(struct parser *p, enum type_kind kind) {
  struct ctfread_type *type = type_new(p->builder, kind);
  lexer_expect(&p->lexer, "{");
  enter_scope(p, type);
  while (!lexer_accept(&p->lexer, "}"))
    parse_declaration(p);
  struct member *members = p->scope->members;
  for (size_t i = 0; i < type->member_count; i++)
    members[i].name = shown_name(p, members[i].written);
  type->members = build_copy(p->builder, members, type->member_count * sizeof *members);
  leave_scope(p);
  return type;
}

static void parse_alignment(struct parser *p, struct ctfread_type *type) {
  struct attribute align = {.key = lexer_take(&p->lexer).text};
  parse_value(p, &align);
  uint32_t bits = build_alignment(p->builder, value_unsigned(p, &align));
  if (bits > type->align)
    type->align = bits;
}

static bool at_alignment(const struct lexer *lexer) {
  return token_is(&lexer->token, "align") && token_is(&lexer->ahead, "(");
}

const struct ctfread_type *parse_struct(struct parser *p) {
  struct lexer *lexer = &p->lexer;
  const char *name = lexer->token.kind == TOKEN_WORD ? lexer_take(lexer).text : NULL;
  bool has_body = !name || token_is(&lexer->token, "{");
  if (!has_body && !at_alignment(lexer))
    return known_name(p, NAMES_STRUCT, name);
  struct ctfread_type *type = has_body ? parse_members(p, TYPE_STRUCT)
                                       : type_copy(p->builder, known_name(p, NAMES_STRUCT, name));
  if (at_alignment(lexer))
    parse_alignment(p, type);
  build_spend(p->builder, type->member_count);
  type_finish(p->builder, type);
  if (name && has_body)
    define_name(p, NAMES_STRUCT, name, type);
  return type;
}

const struct ctfread_type *parse_variant(struct parser *p) {
  struct lexer *lexer = &p->lexer;
  const char *name = lexer->token.kind == TOKEN_WORD ? lexer_take(lexer).text : NULL;
  struct reference *reference = NULL;
  const struct ctfread_type *tag = NULL;
  if (lexer_accept(lexer, "<")) {
    reference = new_reference(p, parse_dotted(p, "the name of a tag"), &tag);
    lexer_expect(lexer, ">");
  }
  bool has_body = !name || token_is(&lexer->token, "{");
  struct ctfread_type *type = has_body ? parse_members(p, TYPE_VARIANT)
                                       : type_copy(p->builder, known_name(p, NAMES_VARIANT, name));
  if (!type->member_count)
    build_fail(p->builder, "a variant has no options");
  if (reference)
    type->reference = reference;
  build_spend(p->builder, type->member_count);
  if (tag)
    match_options(p->builder,
                  build_copy(p->builder, type->members, type->member_count * sizeof *type->members),
                  type->member_count, tag);
  type_finish(p->builder, type);
  if (name && has_body)
    define_name(p, NAMES_VARIANT, name, type);
  return type;
}
