/* Writes a schema's metadata file, in the syntax of its target. */
#include <stdlib.h>

#include "common/format/files.h"
#include "tools/rewrite/schema.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

void schema_write(const struct schema *schema, const char *folder) {
  char *path = path_join(folder, METADATA_FILE);
  struct output text, file;
  out_open_memory(&text);
  if (schema->target->version == CTF_2)
    schema_as_json(schema, &text);
  else
    schema_as_tsdl(schema, &text);
  if (text.at - text.buffer > MODEL_MAX_TEXT)
    die(EXIT_FAILED, "the metadata would pass the limit of %d MiB; convert fewer traces at once",
        MODEL_MAX_TEXT >> 20);
  out_open(&file, path);
  out_bytes(&file, text.buffer, text.at - text.buffer);
  out_close(&file);
  out_close(&text);
  free(path);
}
