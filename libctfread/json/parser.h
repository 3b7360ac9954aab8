/* The CTF 2 front end, and what its parts share. */
#pragma once

#include <json-c/json.h>

#include "libctfread/model/builder.h"

/* fragments.c: the whole front end. A NUL follows `text`. */
void parse_fragments(struct builder *builder, const char *text, size_t size);

/* property.c: each fails with the property's name where it has the wrong type. */

/* NULL where it is absent. */
json_object *optional_property(struct builder *b, json_object *object, const char *key,
                               json_type type);
json_object *required_property(struct builder *b, json_object *object, const char *key,
                               json_type type);
json_object *checked(struct builder *b, json_object *value, const char *key, json_type type);
bool has_property(json_object *object, const char *key);

uint64_t as_unsigned(struct builder *b, json_object *value, const char *key);
uint64_t unsigned_or(struct builder *b, json_object *object, const char *key, uint64_t otherwise);
uint64_t required_unsigned(struct builder *b, json_object *object, const char *key);

/* These texts last only as long as the fragment. */
const char *text_or(struct builder *b, json_object *object, const char *key, const char *otherwise);
const char *required_text(struct builder *b, json_object *object, const char *key);

/* The index of a text among `choices`, which ends in NULL. */
int as_choice(struct builder *b, const char *text, const char *key, const char *const *choices);

/* Adds to `*unfit` the signedness that they do not fit. */
const struct range *as_ranges(struct builder *b, json_object *set, const char *key, unsigned *unfit,
                              size_t *count);

/* Checks `attributes` and `extensions`, and that every other key is in the lists, which have a
 * space after each key. */
void check_keys(struct builder *b, json_object *object, const char *keys, const char *more_keys);

/* field_class.c */

/* The field class, or the alias for one, that a property holds; NULL where it is absent. */
const struct ctfread_type *optional_field_class(struct builder *b, json_object *object,
                                                const char *key);
void add_alias(struct builder *b, json_object *fragment);
