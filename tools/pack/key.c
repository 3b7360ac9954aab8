/* Reads key files, and wipes each copy of a key that it is done with. */
#include "tools/pack/key.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "tools/util/message.h"

enum { MAX_KEY_FILE = 64 << 10 };

static void *read_key_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "re");
  if (!file)
    die(EXIT_USAGE, "--key-file %s: %m", path);
  char *key = must_have(malloc(MAX_KEY_FILE + 1));
  *size = fread(key, 1, MAX_KEY_FILE + 1, file);
  if (ferror(file))
    die(EXIT_USAGE, "--key-file %s: %m", path);
  if (!*size || *size > MAX_KEY_FILE)
    die(EXIT_USAGE, "--key-file %s: the file is %s", path,
        *size ? "over the limit of 64 KiB" : "empty");
  fclose(file);
  return key;
}

struct ctfread *open_reader(const char *path, const char *key_file, unsigned flags) {
  struct ctfread_options options = {.size = sizeof options, .flags = flags};
  void *key = key_file ? read_key_file(key_file, &options.key_size) : NULL;
  options.key = key;
  struct ctfread *reader = must_have(ctfread_open(path, &options));
  if (key)
    explicit_bzero(key, options.key_size);
  free(key);
  return reader;
}

void key_load(const char *path, uint8_t key[KEY_SIZE]) {
  size_t size;
  void *content = read_key_file(path, &size);
  const char *cause = key_parse(content, size, key);
  explicit_bzero(content, size);
  free(content);
  if (cause)
    die(EXIT_USAGE, "%s: %s", path, cause);
  if (encryption_schemes[ENCRYPTION_AES].absent)
    die(EXIT_FAILED, "%s", encryption_schemes[ENCRYPTION_AES].absent);
}

void random_fill(void *bytes, size_t size) {
  if (getentropy(bytes, size) != 0)
    die(EXIT_FAILED, "the system gives no random bytes: %m");
}
