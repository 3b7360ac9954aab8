/* Reads the properties of JSON objects, and refuses those of a wrong type. */
#include <string.h>

#include "libctfread/json/parser.h"

json_object *checked(struct builder *b, json_object *value, const char *key, json_type type) {
  static const char *const names[] = {[json_type_boolean] = "a boolean",
                                      [json_type_int] = "an integer",
                                      [json_type_object] = "an object",
                                      [json_type_array] = "an array",
                                      [json_type_string] = "a string"};
  if (!json_object_is_type(value, type))
    build_fail(b, "`%s` must be %s", key, names[type]);
  return value;
}

bool has_property(json_object *object, const char *key) {
  return json_object_object_get_ex(object, key, NULL);
}

json_object *optional_property(struct builder *b, json_object *object, const char *key,
                               json_type type) {
  json_object *value;
  return json_object_object_get_ex(object, key, &value) ? checked(b, value, key, type) : NULL;
}

json_object *required_property(struct builder *b, json_object *object, const char *key,
                               json_type type) {
  json_object *value = optional_property(b, object, key, type);
  if (!value)
    build_fail(b, "the property `%s` is missing", key);
  return value;
}

uint64_t as_unsigned(struct builder *b, json_object *value, const char *key) {
  if (json_object_get_int64(checked(b, value, key, json_type_int)) < 0)
    build_fail(b, "`%s` must not be negative", key);
  return json_object_get_uint64(value);
}

uint64_t unsigned_or(struct builder *b, json_object *object, const char *key, uint64_t otherwise) {
  return has_property(object, key) ? required_unsigned(b, object, key) : otherwise;
}

uint64_t required_unsigned(struct builder *b, json_object *object, const char *key) {
  return as_unsigned(b, required_property(b, object, key, json_type_int), key);
}

const char *text_or(struct builder *b, json_object *object, const char *key,
                    const char *otherwise) {
  return has_property(object, key) ? required_text(b, object, key) : otherwise;
}

const char *required_text(struct builder *b, json_object *object, const char *key) {
  return json_object_get_string(required_property(b, object, key, json_type_string));
}

int as_choice(struct builder *b, const char *text, const char *key, const char *const *choices) {
  for (int i = 0; choices[i]; i++)
    if (!strcmp(text, choices[i]))
      return i;
  build_fail(b, "`%s` cannot be \"%s\"", key, text);
}

static struct range as_range(struct builder *b, json_object *pair, const char *key,
                             unsigned *unfit) {
  if (!json_object_is_type(pair, json_type_array) || json_object_array_length(pair) != 2)
    build_fail(b, "each range of `%s` must be an array of two integers", key);
  uint64_t bound[2];
  bool negative[2];
  for (size_t i = 0; i < 2; i++) {
    json_object *value = checked(b, json_object_array_get_idx(pair, i), key, json_type_int);
    negative[i] = json_object_get_int64(value) < 0;
    bound[i] = negative[i] ? (uint64_t)json_object_get_int64(value) : json_object_get_uint64(value);
    *unfit |= negative[i] ? FITS_UNSIGNED : bound[i] > INT64_MAX ? FITS_SIGNED : 0;
  }
  if (negative[0] == negative[1] ? bound[0] > bound[1] : negative[1])
    build_fail(b, "a range of `%s` ends before it begins", key);
  return (struct range){bound[0], bound[1]};
}

const struct range *as_ranges(struct builder *b, json_object *set, const char *key, unsigned *unfit,
                              size_t *count) {
  *count = json_object_array_length(checked(b, set, key, json_type_array));
  if (!*count)
    build_fail(b, "`%s` has no range", key);
  struct range *ranges = build_take(b, *count * sizeof *ranges);
  for (size_t i = 0; i < *count; i++)
    ranges[i] = as_range(b, json_object_array_get_idx(set, i), key, unfit);
  return ranges;
}

static bool is_listed(const char *key, const char *list) {
  size_t length = strlen(key);
  for (; *list; list = strchr(list, ' ') + 1)
    if (!strncmp(list, key, length) && list[length] == ' ')
      return true;
  return false;
}

void check_keys(struct builder *b, json_object *object, const char *keys, const char *more_keys) {
  optional_property(b, object, "attributes", json_type_object);
  json_object *extensions = optional_property(b, object, "extensions", json_type_object);
  if (extensions && json_object_object_length(extensions))
    build_fail(b, "the metadata uses an extension, and none is supported");
  struct json_object_iter each;
  json_object_object_foreachC(object, each) {
    if (!is_listed(each.key, keys) && !is_listed(each.key, more_keys) &&
        !is_listed(each.key, "attributes extensions "))
      build_flaw(b, "the property `%s` is not one that CTF 2 has here", each.key);
  }
}
