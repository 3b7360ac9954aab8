/* Reads the signatures that GCC and Clang print; see function_name.h. */
#include "libctftrace/ctf/function_name.h"

static bool is_word_byte(unsigned char byte) {
  return byte == '_' || byte == '$' || byte >= 0x80 || (byte >= '0' && byte <= '9') ||
         ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* The last byte of a character in quotes, or of an operator that holds no bracket; or else `at`. */
static const char *last_of_token(const char *at) {
  static const char operators[][5] = {" < ", " <= ", " << ", " >= "};
  for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
    if (starts_with(at, operators[i]))
      return at + strlen(operators[i]) - 1;
  const char *closing =
      *at == '\'' && at[1] && at[2] ? strchr(at + 2 + (at[1] == '\\'), '\'') : NULL;
  return closing ?: at;
}

/* Passes the bracket at `at` and what it holds. Inside parentheses, `<` may be a comparison. */
static const char *skip_group(const char *at) {
  int round = 0, pointed = 0;
  do {
    at = last_of_token(at);
    round += (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
    if (!round)
      pointed += (*at == '<') - (*at == '>');
  } while (*++at && (round > 0 || pointed > 0));
  return at;
}

/* Adds what follows the word `operator`, and returns the start of its parameters. */
static const char *add_operator(struct text *out, const char *at) {
  static const char marks[] = "+-*/%^&|~!=<>,[\"";
  static const char words[][10] = {"plus",    "minus", "star",  "slash",  "percent", "xor",
                                   "and",     "or",    "tilde", "not",    "equal",   "less",
                                   "greater", "comma", "index", "literal"};
  text_add(out, skip_prefix(&at, "()") ? "operator_call" : "operator");
  for (bool has_word = false; *at && *at != '(';) {
    const char *mark = strchr(marks, *at), *start = at;
    if (is_word_byte(*at)) {
      while (is_word_byte(*at))
        at++;
      text_format(out, "_%.*s", (int)(at - start), start);
      has_word = true;
    } else if (*at == '<' && has_word) {
      at = skip_group(at);
    } else if (skip_prefix(&at, "->")) {
      text_add(out, "_arrow");
    } else {
      if (mark)
        text_format(out, "_%s", words[mark - marks]);
      at += starts_with(at, "\"\"") ? 2 : 1;
    }
  }
  return at;
}

/* After parameters: returns the `::` that leads on to something local to the function, or NULL. */
static const char *find_local(const char *at) {
  while (*at == ' ' || *at == '&' || is_word_byte(*at))
    at++;
  return starts_with(at, "::") ? at : NULL;
}

/* Adds the next part of the name, and returns its end, or NULL after the last. */
static const char *add_part(struct text *out, size_t begin, const char *at) {
  if (skip_prefix(&at, "{anonymous}::") || skip_prefix(&at, "(anonymous namespace)::"))
    return at;
  if (starts_with(at, "<lambda") || starts_with(at, "(lambda ") ||
      starts_with(at, "(anonymous class)")) {
    text_add(out, "lambda");
    at = skip_group(at);
    skip_prefix(&at, "::operator()");
    return *at == ' ' ? find_local(at) : at;
  }
  if (starts_with(at, "<unnamed ") || starts_with(at, "(unnamed ") ||
      starts_with(at, "(anonymous ")) {
    text_add(out, "unnamed");
    return skip_group(at);
  }
  if (starts_with(at, "operator") && !is_word_byte(at[8]))
    return add_operator(out, at + 8);
  if (skip_prefix(&at, "decltype(") || skip_prefix(&at, "decltype ("))
    return skip_group(at - 1);
  if (*at == '<' || (*at == '[' && out->length > begin))
    return skip_group(at);
  if (*at == '(' && out->length > begin)
    return find_local(skip_group(at));
  const char *end = at;
  while (is_word_byte(*end))
    end++;
  if (end > at || *at == ':' || *at == '~')
    text_add_bytes(out, at, end > at ? end - at : 1);
  else
    text_cut(out, begin); /* So far it was the return type. */
  return end > at ? end : at + 1;
}

void function_name_add(struct text *out, const char *pretty, size_t most) {
  size_t begin = out->length;
  for (const char *at = pretty; at && *at && !starts_with(at, " [") && !out->failed;)
    at = add_part(out, begin, at);
  if (out->length == begin)
    text_add(out, "unnamed");
  if (out->length - begin > most) {
    while (most && (out->bytes[begin + most] & 0xc0) == 0x80)
      most--;
    text_cut(out, begin + most);
  }
}
