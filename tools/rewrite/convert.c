/* One conversion from start to end; copy.c or merge.c does the work. */
#include "tools/rewrite/convert.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/values.h"
#include "tools/rewrite/job.h"
#include "tools/rewrite/staging.h"
#include "tools/util/message.h"
#include "tools/util/selection.h"

static enum ctf_version parse_version(const char *typed) {
  static const char *const aliases[] = {
      [CTF_1_6] = "ctf-1.6|ctf1.6|ctf 1.6|ctf_1.6|1.6",
      [CTF_1_8] = "ctf-1.8|ctf1.8|ctf 1.8|ctf_1.8|1.8",
      [CTF_2] = "ctf-2|ctf2|ctf 2|ctf_2|2|ctf-2.0|2.0",
  };
  for (enum ctf_version version = CTF_1_6; version <= CTF_2; version++)
    if (span_is(span_trim(span_of(typed)), aliases[version]))
      return version;
  die(EXIT_USAGE, "--to %s: no such format; try ctf-1.6, ctf-1.8 or ctf-2", typed);
}

/* As for the reader, a file of a trace means its folder. */
static char *real_folder(const char *path) {
  char *real = realpath(path, NULL);
  struct stat status;
  if (!real || stat(real, &status) != 0)
    die(EXIT_FAILED, "%s: %m", path);
  char *slash = strrchr(real, '/');
  if (!S_ISDIR(status.st_mode))
    slash[slash == real] = 0;
  return real;
}

struct job *convert_open(const char *format, const struct packing_flags *packing, bool merges) {
  struct target target = {
      .version = parse_version(format), .is_merged = merges, .is_encrypted = packing->encrypt};
  target.packer = packer_open(packing);
  struct job *job = must_have(calloc(1, sizeof *job));
  job->target = target;
  return job;
}

void convert_run(struct job *job, const struct convert_input *input, const char *output) {
  char *folder = real_folder(input->path);
  job->input = folder;
  job->reader = input->reader;
  job->next = input->next;
  job->argument = input->argument;
  job->starts_late = input->starts_late;
  job->processes = input->processes;
  job->target.takes_apart = input->processes && !job->target.is_merged;
  bool found = !input->processes;
  for (size_t i = 0; i < ctfread_trace_count(job->reader); i++)
    found |= job_wants(job, ctfread_trace_at(job->reader, i));
  if (!found)
    no_such_process(input->processes);
  umask(077); /* A trace holds paths, command lines and whatever a program logs. */
  job->output = staging_begin(output, folder);
  (job->target.is_merged ? merge_traces : copy_traces)(job);
  staging_finish();
  free(folder);
  packer_close(job->target.packer);
  free(job);
}
