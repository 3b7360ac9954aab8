/* Splits TSDL, the metadata language of CTF 1, into tokens. */
#pragma once

#include "libctfread/model/builder.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN };

struct token {
  enum token_kind kind;
  const char *text; /* In scratch memory; a string's escapes are undone. */
  uint64_t number;
  unsigned line;
};

struct lexer {
  struct builder *builder;
  const char *at, *end; /* A NUL stands at the end. */
  unsigned line;
  bool in_note; /* Within a comment that holds declarations. */
  struct token token, ahead;
};

void lexer_start(struct lexer *lexer, struct builder *builder, const char *text, size_t size);

/* Returns the token at hand, and moves on. */
struct token lexer_take(struct lexer *lexer);

/* Whether a token is this word or sign. */
bool token_is(const struct token *token, const char *text);

/* Takes the token at hand if it is this word or sign. */
bool lexer_accept(struct lexer *lexer, const char *text);
void lexer_expect(struct lexer *lexer, const char *text);
const char *lexer_word(struct lexer *lexer, const char *what);
_Noreturn void lexer_unexpected(struct lexer *lexer, const char *wanted);
