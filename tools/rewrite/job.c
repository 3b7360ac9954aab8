/* What copying and merging share. */
#include "tools/rewrite/job.h"

#include <stdlib.h>

#include "common/format/environment.h"
#include "common/format/files.h"
#include "common/format/rewritten.h"
#include "tools/rewrite/environment.h"
#include "tools/rewrite/staging.h"
#include "tools/util/files.h"
#include "tools/util/message.h"
#include "tools/util/selection.h"
#include "tools/util/trace_values.h"

const struct ctfread_item *job_next(struct job *job) {
  const struct ctfread_item *item = job->next(job->argument);
  staging_check_signals();
  return item;
}

bool job_wants(const struct job *job, const struct ctfread_trace *trace) {
  if (!trace_model(trace) || (ctfread_trace_flags(trace) & CTFREAD_SEVERAL))
    return false;
  const struct ctfread_value *pid = ctfread_trace_env(trace, ENV_PID),
                             *name = ctfread_trace_env(trace, ENV_PROGRAM);
  return selects_process(job->processes, pid && pid->kind != CTFREAD_STRING ? pid->i : -1,
                         is_string(name) ? name->text : "");
}

static void write_file(const char *folder, const char *name, const void *bytes, size_t size) {
  char *path = path_join(folder, name);
  struct output file;
  out_open(&file, path);
  out_bytes(&file, bytes, size);
  out_close(&file);
  free(path);
}

void finish_trace(struct schema *schema, const char *folder, bool is_unfinished) {
  environment_write_private(schema, folder);
  struct output text;
  out_open_memory(&text);
  if (schema->target->version == CTF_2)
    schema_as_json(schema, &text);
  else
    schema_as_tsdl(schema, &text);
  if (out_length(&text) > MODEL_MAX_TEXT)
    die(EXIT_FAILED, "the metadata would pass the limit of %d MiB; convert fewer traces at once",
        MODEL_MAX_TEXT >> 20);
  write_file(folder, METADATA_FILE, text.buffer, out_length(&text));
  out_close(&text);
  if (is_unfinished)
    write_file(folder, CUT_OFF_FILE, "", 0);
  environment_clear(schema);
}
