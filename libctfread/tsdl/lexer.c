/* Splits TSDL into tokens. It does not use <ctype.h>, whose answers depend on the locale. */
#include "libctfread/tsdl/lexer.h"
#include "common/format/ids.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

static _Noreturn void refuse(struct lexer *lexer, const char *cause) {
  lexer->builder->line = lexer->line;
  build_fail(lexer->builder, "%s", cause);
}

static bool starts(const struct lexer *lexer, const char *text) {
  for (const char *at = lexer->at; *text; at++, text++)
    if (*at != *text)
      return false;
  return true;
}

static unsigned digit_value(char c) {
  if (c >= '0' && c <= '9')
    return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? (c | 0x20) - 'a' + 10 : 99;
}

static bool in_word(char c) {
  return (unsigned)((c | 0x20) - 'a') < 26 || c == '_' || (unsigned)(c - '0') < 10;
}

static void skip_to(struct lexer *lexer, const char *end) {
  for (; lexer->at < end; lexer->at++)
    lexer->line += *lexer->at == '\n';
}

/* What opens or closes a comment whose text is to be parsed. */
static const char *note_mark(const struct lexer *lexer) {
  return lexer->in_note ? "*/" : lexer->builder->model->version == CTF_1_6 ? "/*@" : OWN_FIELDS;
}

static void skip_blanks(struct lexer *lexer) {
  for (;;) {
    char c = *lexer->at;
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      skip_to(lexer, lexer->at + 1);
    } else if ((c == '/' || c == '*') && starts(lexer, note_mark(lexer))) {
      lexer->at += strlen(note_mark(lexer));
      lexer->in_note = !lexer->in_note;
    } else if (c == '/' && lexer->at[1] == '/') {
      lexer->at = strchrnul(lexer->at, '\n');
    } else if (c == '/' && lexer->at[1] == '*') {
      const char *end = memmem(lexer->at + 2, lexer->end - lexer->at - 2, "*/", 2);
      if (!end)
        refuse(lexer, "a comment is not closed");
      skip_to(lexer, end + 2);
    } else {
      return;
    }
  }
}

static uint64_t scan_number(struct lexer *lexer) {
  unsigned base = *lexer->at == '0' ? 8 : 10;
  if (starts(lexer, "0x") || starts(lexer, "0X")) {
    base = 16;
    lexer->at += 2;
  }
  const char *first = lexer->at;
  uint64_t value = 0;
  for (; digit_value(*lexer->at) < base; lexer->at++)
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, digit_value(*lexer->at), &value))
      refuse(lexer, "a number does not fit in 64 bits");
  size_t digits = lexer->at - first, suffix = strspn(lexer->at, "uUlL");
  lexer->at += suffix;
  if (!digits || suffix > 3 || in_word(*lexer->at))
    refuse(lexer, "a number is malformed");
  return value;
}

/* Digits of an escape, for as long as they give a byte. */
static char scan_code(struct lexer *lexer, unsigned base) {
  unsigned value = 0, digits = 0;
  for (; digits < 3 && digit_value(*lexer->at) < base; digits++, lexer->at++) {
    if (value * base + digit_value(*lexer->at) > 0xff)
      break;
    value = value * base + digit_value(*lexer->at);
  }
  if (!digits)
    refuse(lexer, "a string has an unknown escape");
  return (char)value;
}

static char *scan_universal(struct lexer *lexer, char *out) {
  uint32_t code = 0;
  for (int digits = *lexer->at++ == 'u' ? 4 : 8; digits > 0; digits--) {
    if (digit_value(*lexer->at) >= 16)
      refuse(lexer, "a string has a \\u escape that is too short");
    code = code << 4 | digit_value(*lexer->at++);
  }
  code = htole32(code);
  return out + text_to_utf8(build_converter(lexer->builder, TEXT_UTF32LE), 4, &code, 4, out);
}

static char *scan_escape(struct lexer *lexer, char *out) {
  static const char letters[] = "abfnrtv'\"?\\", meanings[] = "\a\b\f\n\r\t\v'\"?\\";
  char c = *lexer->at;
  const char *letter = c ? strchr(letters, c) : NULL;
  if (c == 'u' || c == 'U')
    return scan_universal(lexer, out);
  lexer->at += letter || c == 'x' || c == 'X';
  if (letter)
    *out = meanings[letter - letters];
  else
    *out = scan_code(lexer, c == 'x' || c == 'X' ? 16 : 8);
  return out + 1;
}

static const char *scan_string(struct lexer *lexer) {
  char quote = *lexer->at++;
  const char *end = lexer->at;
  while (end < lexer->end && *end != quote)
    end += *end == '\\' ? 2 : 1;
  if (end >= lexer->end)
    refuse(lexer, "a string is not closed");
  char *text = build_scratch(lexer->builder, end - lexer->at + 1), *out = text;
  while (lexer->at < end) {
    char c = *lexer->at++;
    lexer->line += c == '\n';
    if (c == '\\')
      out = scan_escape(lexer, out);
    else
      *out++ = c;
  }
  lexer->at++;
  return text;
}

static const char *scan_word(struct lexer *lexer) {
  const char *first = lexer->at, *end = first;
  while (in_word(*end))
    end++;
  lexer->at = end;
  return memcpy(build_scratch(lexer->builder, end - first + 1), first, end - first);
}

static const char *scan_sign(struct lexer *lexer) {
  static const char *const signs[] = {";", "=", "{", "}", ":=", ",", "...", ".", "[",
                                      "]", "(", ")", "<", ">",  ":", "*",   "+", "-"};
  for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
    if (*lexer->at == *signs[i] && starts(lexer, signs[i])) {
      lexer->at += strlen(signs[i]);
      return signs[i];
    }
  char cause[64];
  uint8_t c = *lexer->at;
  if (c > ' ' && c < 0x7f)
    snprintf(cause, sizeof cause, "the character `%c` is out of place", c);
  else
    snprintf(cause, sizeof cause, "the byte 0x%02x is out of place", c);
  refuse(lexer, cause);
}

static struct token scan(struct lexer *lexer) {
  skip_blanks(lexer);
  struct token token = {.text = "", .line = lexer->line};
  if (*lexer->at == 'L' && (lexer->at[1] == '"' || lexer->at[1] == '\''))
    lexer->at++;
  char c = *lexer->at;
  if (lexer->at == lexer->end) {
    token.kind = TOKEN_END;
  } else if (digit_value(c) < 10) {
    token.kind = TOKEN_NUMBER;
    token.number = scan_number(lexer);
  } else if (c == '"' || c == '\'') {
    token.kind = TOKEN_STRING;
    token.text = scan_string(lexer);
  } else if (in_word(c)) {
    token.kind = TOKEN_WORD;
    token.text = scan_word(lexer);
  } else {
    token.kind = TOKEN_SIGN;
    token.text = scan_sign(lexer);
  }
  return token;
}

void lexer_start(struct lexer *lexer, struct builder *builder, const char *text, size_t size) {
  *lexer = (struct lexer){.builder = builder, .at = text, .end = text + size, .line = 1};
  if (strlen(text) < size) {
    skip_to(lexer, text + strlen(text));
    refuse(lexer, "the text holds a NUL byte");
  }
  lexer->token = scan(lexer);
  lexer->ahead = scan(lexer);
}

struct token lexer_take(struct lexer *lexer) {
  struct token taken = lexer->token;
  lexer->builder->line = taken.line;
  lexer->token = lexer->ahead;
  lexer->ahead = scan(lexer);
  return taken;
}

bool token_is(const struct token *token, const char *text) {
  return token->kind != TOKEN_STRING && *token->text == *text && !strcmp(token->text, text);
}

bool lexer_accept(struct lexer *lexer, const char *text) {
  bool found = token_is(&lexer->token, text);
  if (found)
    lexer_take(lexer);
  return found;
}

void lexer_unexpected(struct lexer *lexer, const char *wanted) {
  static const char *const kinds[] = {[TOKEN_END] = "the end of the metadata",
                                      [TOKEN_NUMBER] = "a number",
                                      [TOKEN_STRING] = "a string",
                                      [TOKEN_SIGN] = NULL};
  lexer->builder->line = lexer->token.line;
  if (kinds[lexer->token.kind])
    build_fail(lexer->builder, "expected %s, but found %s", wanted, kinds[lexer->token.kind]);
  build_fail(lexer->builder, "expected %s, but found `%s`", wanted, lexer->token.text);
}

void lexer_expect(struct lexer *lexer, const char *text) {
  if (lexer_accept(lexer, text))
    return;
  char wanted[16];
  snprintf(wanted, sizeof wanted, "`%s`", text);
  lexer_unexpected(lexer, wanted);
}

const char *lexer_word(struct lexer *lexer, const char *what) {
  if (lexer->token.kind != TOKEN_WORD)
    lexer_unexpected(lexer, what);
  return lexer_take(lexer).text;
}
