/* Key files, for those who pack, sign or read packets. Each call exits with a message on failure.
 */
#pragma once

#include "ctfread.h"
#include "libctfread/codec/scheme.h"

/* The file is read once. Later calls get the same key, also in a fork. */
void key_load(const char *path, uint8_t key[KEY_SIZE]);

/* As ctfread_open(). `key_file` may be NULL. A checksum or cipher that is not on offer is a
 * failure, so that sound packets do not pass for damaged ones. */
struct ctfread *open_reader(const char *path, const char *key_file, unsigned flags);

/* Bytes that nobody can predict, for nonces and challenges. */
void random_fill(void *bytes, size_t size);
