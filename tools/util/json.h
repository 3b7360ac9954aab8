/* Writes JSON, with its commas, quotes and escapes. Each value takes its key, which is NULL in an
 * array and at the top. */
#pragma once

#include "tools/util/output.h"

/* Start with `struct json json = {.out = out};`. */
struct json {
  struct output *out;
  bool spaced;      /* A blank follows each comma and colon. */
  bool after_value; /* The next item needs a comma. */
  const char *gap;  /* May be set to white space that is to go before the next item: "\n  ". */
};

/* Starts an item whose value the caller writes, to the output that this returns. */
struct output *json_item(struct json *json, const char *key);

void json_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_array(struct json *json, const char *key);
void json_end_array(struct json *json);
/* Ends an object at the top, and its line. Another may follow. */
void json_end_line(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
/* Whole numbers keep all 64 bits. Others are as out_json_double() writes them. */
void json_real(struct json *json, const char *key, long double value);
void json_text(struct json *json, const char *key, const char *text); /* NULL is null. */
void json_time(struct json *json, const char *key, int64_t ns);       /* As out_time(). */
