/* Escapes one character of users' text, for a terminal or for JSON. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum style { STYLE_SAFE, STYLE_QUOTED, STYLE_JSON };
enum { ESCAPED_MAX = 6 };

/* Writes the character at `at` to `*to`, which it moves on. Returns the bytes that it has read. */
size_t escape_character(char **to, const uint8_t *at, size_t left, enum style style);
