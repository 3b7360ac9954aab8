/* Reads a command's key file once, as it may be a pipe, and wipes the key at exit. */
#include "tools/pack/key.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "libctfread/codec/unpack.h"
#include "libctfread/inside.h"
#include "tools/util/message.h"

enum { MAX_KEY_FILE = 64 << 10 };

static struct {
  const char *path;
  size_t size;
  char bytes[MAX_KEY_FILE + 1];
} content;

static void wipe_content(void) {
  explicit_bzero(&content, sizeof content);
}

static void read_key_file(const char *path) {
  if (content.path && strcmp(content.path, path) == 0)
    return;
  FILE *file = fopen(path, "re");
  if (!file)
    die(EXIT_USAGE, "--key-file %s: %m", path);
  atexit(wipe_content);
  content.size = fread(content.bytes, 1, sizeof content.bytes, file);
  if (ferror(file))
    die(EXIT_USAGE, "--key-file %s: %m", path);
  if (!content.size || content.size > MAX_KEY_FILE)
    die(EXIT_USAGE, "--key-file %s: the file is %s", path,
        content.size ? "over the limit of 64 KiB" : "empty");
  fclose(file);
  content.path = path;
}

static void require_codecs(const struct ctfread *reader) {
  const struct model *checked = NULL;
  for (size_t i = 0; i < ctfread_trace_count(reader); i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(reader, i);
    const struct model *model = trace_model(trace);
    if (!model || model == checked)
      continue;
    checked = model;
    for (const struct stream_class *stream = model->streams; stream; stream = stream->next) {
      const char *cause = why_not_decodable(stream->packet_context);
      if (cause)
        die(EXIT_FAILED, "%s: %s", ctfread_trace_path(trace), cause);
    }
  }
}

struct ctfread *open_reader(const char *path, const char *key_file, unsigned flags) {
  struct ctfread_options options = {.size = sizeof options, .flags = flags};
  if (key_file) {
    read_key_file(key_file);
    options.key = content.bytes;
    options.key_size = content.size;
  }
  struct ctfread *reader = must_have(ctfread_open(path, &options));
  require_codecs(reader);
  return reader;
}

void key_load(const char *path, uint8_t key[KEY_SIZE]) {
  read_key_file(path);
  const char *cause = key_parse(content.bytes, content.size, key);
  if (cause)
    die(EXIT_USAGE, "%s: %s", path, cause);
  if ((cause = why_no_encryption(ENCRYPTION_AES)))
    die(EXIT_FAILED, "%s", cause);
}

void random_fill(void *bytes, size_t size) {
  if (getentropy(bytes, size) != 0)
    die(EXIT_FAILED, "the system gives no random bytes: %m");
}
