/* The names that TSDL allows. */
#include "tools/rewrite/tsdl_names.h"

#include <string.h>

#include "libctfread/tsdl/parser.h"
#include "tools/util/message.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

bool is_word(const char *name) {
  return name[0] && !name[strspn(name, WORD_CHARACTERS)];
}

bool is_identifier(const char *name) {
  return is_word(name) && !(name[0] >= '0' && name[0] <= '9') && !is_keyword(name);
}

bool is_attribute_name(const char *name) {
  for (;; name++) {
    size_t length = strspn(name, WORD_CHARACTERS);
    if (!length || (name[0] >= '0' && name[0] <= '9'))
      return false;
    name += length;
    if (*name != '.')
      return !*name;
  }
}

const char *tsdl_field_name(struct pool *pool, const char *word) {
  size_t length = strlen(word);
  bool looks_like_type = (length > 2 && strcmp(word + length - 2, "_t") == 0) ||
                         strncmp(word, "event_header_", 13) == 0;
  return is_identifier(word) && word[0] != '_' && !looks_like_type ? word
                                                                   : joined(pool, "_", word, "");
}

char *joined(struct pool *pool, const char *first, const char *second, const char *third) {
  char *text = must_have(pool_take(pool, strlen(first) + strlen(second) + strlen(third) + 1));
  stpcpy(stpcpy(stpcpy(text, first), second), third);
  return text;
}
