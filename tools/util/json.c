/* The punctuation of JSON. Strings are escaped in escape.c. */
#include "tools/util/json.h"

static void put_mark(struct output *out, char mark, bool spaced) {
  out_char(out, mark);
  if (spaced)
    out_char(out, ' ');
}

struct output *json_item(struct json *json, const char *key) {
  struct output *out = json->out;
  if (json->after_value)
    put_mark(out, ',', json->spaced && !json->gap);
  if (json->gap)
    out_text(out, json->gap);
  if (key) {
    out_json(out, key, strlen(key));
    put_mark(out, ':', json->spaced);
  }
  json->gap = NULL;
  json->after_value = true;
  return out;
}

void json_object(struct json *json, const char *key) {
  out_char(json_item(json, key), '{');
  json->after_value = false;
}

void json_end_object(struct json *json) {
  out_char(json->out, '}');
  json->after_value = true;
}

void json_array(struct json *json, const char *key) {
  out_char(json_item(json, key), '[');
  json->after_value = false;
}

void json_end_array(struct json *json) {
  out_char(json->out, ']');
  json->after_value = true;
}

void json_end_line(struct json *json) {
  out_text(json->out, "}\n");
  json->after_value = false;
}

void json_null(struct json *json, const char *key) {
  out_text(json_item(json, key), "null");
}

void json_bool(struct json *json, const char *key, bool value) {
  out_text(json_item(json, key), value ? "true" : "false");
}

void json_unsigned(struct json *json, const char *key, uint64_t value) {
  out_unsigned(json_item(json, key), value);
}

void json_signed(struct json *json, const char *key, int64_t value) {
  out_signed(json_item(json, key), value);
}

void json_real(struct json *json, const char *key, long double value) {
  if (!is_whole(value))
    out_json_double(json_item(json, key), (double)value);
  else if (__builtin_signbit(value))
    out_format(json_item(json, key), "%.0Lf", value);
  else
    json_unsigned(json, key, (uint64_t)value);
}

void json_text(struct json *json, const char *key, const char *text) {
  if (text)
    out_json(json_item(json, key), text, strlen(text));
  else
    json_null(json, key);
}

void json_time(struct json *json, const char *key, int64_t ns) {
  out_char(json_item(json, key), '"');
  out_time(json->out, ns);
  out_char(json->out, '"');
}
