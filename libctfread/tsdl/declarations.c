/* Declarations as in C: what names a type, and what is declared with it. */
#include <string.h>

#include "libctfread/tsdl/parser.h"

enum { MAX_NAME = 4096 };

static void go_deeper(struct parser *p) {
  if (++p->depth > MODEL_MAX_DEPTH + 3) /* Around a type are the roots, and a block. */
    build_fail(p->builder, "types nest deeper than the limit of %d", MODEL_MAX_DEPTH);
}

void enter_scope(struct parser *p, struct ctfread_type *compound) {
  go_deeper(p);
  struct lexical_scope *scope = build_scratch(p->builder, sizeof *scope);
  scope->outer = p->scope;
  scope->compound = compound;
  p->scope = scope;
}

void leave_scope(struct parser *p) {
  p->depth--;
  p->scope = p->scope->outer;
}

static const char *const space_words[NAME_SPACES] = {"type", "structure", "variant", "enumeration"};

const struct ctfread_type *find_name(struct parser *p, enum name_space space, const char *name) {
  const struct ctfread_type *type = NULL;
  for (const struct lexical_scope *scope = p->scope; scope && !type; scope = scope->outer)
    type = names_find(&p->builder->names, &scope->spaces[space], name);
  return type;
}

const struct ctfread_type *known_name(struct parser *p, enum name_space space, const char *name) {
  const struct ctfread_type *type = find_name(p, space, name);
  if (!type)
    build_fail(p->builder, "the %s `%s` is not declared", space_words[space], name);
  return type;
}

static bool is_among(const char *word, const char *const *list) {
  while (*list && (**list != *word || strcmp(*list, word) != 0))
    list++;
  return *list;
}

/* The keywords of C's types, which TSDL leaves to the metadata to define. */
static bool is_c_type(const char *word) {
  static const char *const words[] = {"char",  "const",    "double",     "float",    "int",
                                      "long",  "short",    "signed",     "unsigned", "void",
                                      "_Bool", "_Complex", "_Imaginary", NULL};
  return is_among(word, words);
}

bool is_keyword(const char *word) {
  static const char *const words[] = {
      "align",  "callsite", "clock",  "enum",  "env",       "event",   "floating_point", "integer",
      "stream", "string",   "struct", "trace", "typealias", "typedef", "variant",        NULL};
  return is_c_type(word) || is_among(word, words);
}

void define_name(struct parser *p, enum name_space space, const char *name,
                 const struct ctfread_type *type) {
  if (is_keyword(name) && !(space == NAMES_ALIAS && is_c_type(name)))
    build_fail(p->builder, "the keyword `%s` cannot name a type", name);
  if (!build_name(p->builder, &p->scope->spaces[space], name, type))
    build_fail(p->builder, "the %s `%s` is declared twice", space_words[space], name);
}

const char *join_text(struct parser *p, const char *first, char between, const char *second) {
  if (!first)
    return second;
  size_t size = strlen(first) + strlen(second) + 2;
  if (size > MAX_NAME)
    build_fail(p->builder, "a name of several words is over the limit of %d bytes", MAX_NAME);
  char *text = build_scratch(p->builder, size), *end = stpcpy(text, first);
  *end = between;
  stpcpy(end + 1, second);
  return text;
}

static const struct specifier_parser {
  const char *keyword;
  const struct ctfread_type *(*parse)(struct parser *p);
} specifier_parsers[] = {{"integer", parse_integer}, {"floating_point", parse_float},
                         {"string", parse_string},   {"enum", parse_enum},
                         {"struct", parse_struct},   {"variant", parse_variant}};

static const struct specifier_parser *parser_for(const struct token *token) {
  for (size_t i = 0; i < sizeof specifier_parsers / sizeof *specifier_parsers; i++)
    if (token_is(token, specifier_parsers[i].keyword))
      return &specifier_parsers[i];
  return NULL;
}

bool starts_type(const struct token *token) {
  return parser_for(token);
}

/* A type in full, or else the words of an alias, to which a declarator may yet add stars. */
struct specifier {
  const struct ctfread_type *type;
  const char *words;
};

/* Whether the word at hand is the declared name, which ends a run of words. */
static bool at_declared_name(const struct lexer *lexer) {
  return lexer->ahead.kind != TOKEN_WORD && !token_is(&lexer->ahead, "*") &&
         !token_is(&lexer->ahead, "(");
}

static const char *parse_words(struct parser *p, bool name_follows) {
  struct lexer *lexer = &p->lexer;
  const char *words = lexer_word(lexer, "a type");
  while (lexer->token.kind == TOKEN_WORD && !(name_follows && at_declared_name(lexer)))
    words = join_text(p, words, ' ', lexer_take(lexer).text);
  return words;
}

/* `struct page *` is an alias, whether or not there is such a structure. */
static bool at_pointer_alias(const struct lexer *lexer) {
  if (lexer->ahead.kind != TOKEN_WORD)
    return false;
  const char *next = lexer->at + strspn(lexer->at, " \t\r\n");
  return next[0] == '*' && next[1] != '/';
}

static struct specifier parse_specifier(struct parser *p, bool name_follows) {
  struct lexer *lexer = &p->lexer;
  if (token_is(&lexer->token, "const") && starts_type(&lexer->ahead))
    lexer_take(lexer);
  const struct specifier_parser *parser = parser_for(&lexer->token);
  if (!parser || at_pointer_alias(lexer))
    return (struct specifier){.words = parse_words(p, name_follows)};
  lexer_take(lexer);
  bool is_enum = parser->parse == parse_enum; /* Its integer type nests without braces. */
  if (is_enum)
    go_deeper(p);
  struct specifier specifier = {.type = parser->parse(p)};
  p->depth -= is_enum;
  lexer_accept(lexer, "const");
  return specifier;
}

static const char *parse_stars(struct parser *p, const char *words) {
  while (lexer_accept(&p->lexer, "*")) {
    words = join_text(p, words, ' ', "*");
    if (lexer_accept(&p->lexer, "const"))
      words = join_text(p, words, ' ', "const");
  }
  return words;
}

static const struct ctfread_type *specified_type(struct parser *p, struct specifier specifier) {
  if (!specifier.words)
    return specifier.type;
  const char *name = parse_stars(p, specifier.words);
  const struct ctfread_type *type = find_name(p, NAMES_ALIAS, name);
  if (!type && !strncmp(name, "const ", 6))
    type = find_name(p, NAMES_ALIAS, name + 6);
  return type ? type : known_name(p, NAMES_ALIAS, name);
}

const struct ctfread_type *parse_type(struct parser *p) {
  return specified_type(p, parse_specifier(p, false));
}

static const char *parse_declared_name(struct parser *p) {
  size_t parentheses = 0;
  while (lexer_accept(&p->lexer, "("))
    parentheses++;
  const char *name = lexer_word(&p->lexer, "a name");
  while (parentheses-- > 0)
    lexer_expect(&p->lexer, ")");
  return name;
}

static void parse_typealias(struct parser *p) {
  const struct ctfread_type *type = parse_dimensions(p, parse_type(p));
  lexer_expect(&p->lexer, ":=");
  do
    define_name(p, NAMES_ALIAS, parse_stars(p, parse_words(p, false)), type);
  while (lexer_accept(&p->lexer, ","));
}

static void parse_typedef(struct parser *p) {
  struct specifier specifier = parse_specifier(p, true);
  do {
    const struct ctfread_type *type = specified_type(p, specifier);
    /* CTF 1.6 has no typealias, so its typedef also gives names such as `unsigned long`. */
    const char *name = p->proposal ? parse_stars(p, parse_words(p, false)) : parse_declared_name(p);
    if (!p->proposal && is_keyword(name))
      build_fail(p->builder, "the keyword `%s` cannot name a type", name);
    define_name(p, NAMES_ALIAS, name, parse_dimensions(p, type));
  } while (lexer_accept(&p->lexer, ","));
}

static const struct ctfread_type *parse_bit_field(struct parser *p,
                                                  const struct ctfread_type *unit) {
  struct attribute width = {.key = ":width"};
  parse_value(p, &width);
  uint64_t bits = value_unsigned(p, &width);
  if (unit->kind != TYPE_INTEGER || !bits || bits > unit->bits)
    build_fail(p->builder, "a bit field needs an integer type, and a width within that type");
  struct ctfread_type *type = type_copy(p->builder, unit), *compound = p->scope->compound;
  type->unit_bits = unit->bits;
  type->bits = bits;
  type->align = 1;
  if (compound->kind == TYPE_STRUCT && compound->align < unit->align)
    compound->align = unit->align;
  return type_finish(p->builder, type);
}

static void parse_fields(struct parser *p, struct specifier specifier) {
  do {
    const struct ctfread_type *type = specified_type(p, specifier);
    const char *name = parse_declared_name(p);
    type = lexer_accept(&p->lexer, ":") ? parse_bit_field(p, type) : parse_dimensions(p, type);
    add_member(p, name, type);
  } while (lexer_accept(&p->lexer, ","));
}

void parse_declaration(struct parser *p) {
  struct lexer *lexer = &p->lexer;
  if (lexer_accept(lexer, "typealias")) {
    parse_typealias(p);
  } else if (lexer_accept(lexer, "typedef")) {
    parse_typedef(p);
  } else if (p->scope->compound) {
    struct specifier specifier = parse_specifier(p, true);
    if (specifier.words || !token_is(&lexer->token, ";"))
      parse_fields(p, specifier);
  } else {
    do /* The grammar lets several types share one semicolon. */
      parse_type(p);
    while (starts_type(&lexer->token));
  }
  lexer_expect(lexer, ";");
}
