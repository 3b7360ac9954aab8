/* ctftrace convert: reads any trace, and writes it again in another format, packing or extent. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/values.h"
#include "tools/commands/command.h"
#include "tools/rewrite/job.h"
#include "tools/rewrite/staging.h"
#include "tools/util/message.h"

static enum ctf_version parse_version(const char *typed) {
  static const char *const spellings[] = {
      [CTF_1_6] = "ctf-1.6|ctf1.6|ctf 1.6|ctf_1.6|1.6",
      [CTF_1_8] = "ctf-1.8|ctf1.8|ctf 1.8|ctf_1.8|1.8",
      [CTF_2] = "ctf-2|ctf2|ctf 2|ctf_2|2|ctf-2.0|2.0",
  };
  for (enum ctf_version version = CTF_1_6; version <= CTF_2; version++)
    if (span_is(span_trim(span_of(typed)), spellings[version]))
      return version;
  die(EXIT_USAGE, "--to %s: no such format; try ctf-1.6, ctf-1.8 or ctf-2", typed);
}

/* As for the reader, a file of a trace means its folder. */
static char *real_folder(const char *path) {
  char *real = realpath(path, NULL);
  struct stat status;
  if (!real || stat(real, &status) != 0)
    die(EXIT_FAILED, "%s: %s", path, strerror(errno));
  char *slash = strrchr(real, '/');
  if (!S_ISDIR(status.st_mode))
    slash[slash == real] = 0;
  return real;
}

static int convert(struct job *job, const char *input, const char *output,
                   const struct source_flags *typed, bool merges) {
  source_open(&job->source, input, typed, merges ? MERGE_FLAGS : COPY_FLAGS);
  char *folder = real_folder(input);
  job->input = folder;
  job->output = staging_begin(output, folder);
  (merges ? merge_traces : copy_traces)(job);
  staging_finish();
  free(folder);
  free(job->classes);
  return source_close(&job->source);
}

static int run(int argc, char **argv) {
  struct source_flags typed = {0};
  const char *to = "ctf-1.8", *compress = NULL, *checksum = NULL, *encrypt = NULL, *merge = NULL,
             *salvage = NULL;
  const struct flag flags[] = {
      {"to", 0, "FORMAT", "ctf-1.8 (the default), ctf-2 or ctf-1.6", &to, false},
      {"compress", 0, "SCHEME", COMPRESS_HELP, &compress, false},
      {"checksum", 0, "SCHEME", CHECKSUM_HELP, &checksum, false},
      {"encrypt", 0, NULL, ENCRYPT_HELP, &encrypt, false},
      {"merge", 0, NULL, "make one trace of few streams from all the traces", &merge, false},
      {"salvage", 0, NULL, "from a damaged input, convert what can be read", &salvage, false},
      SOURCE_FLAGS(typed),
      {0},
  };
  const struct usage usage = {
      .synopsis = "convert [FLAGS] IN OUT",
      .description = "Writes the traces under IN again, into the new folder OUT. With no flag the "
                     "result is plain\n"
                     "CTF 1.8, which every reader takes. IN is never changed, and OUT appears only "
                     "when whole.\n",
      .examples = "ctftrace convert --key-file key packed plain\n"
                  "ctftrace convert --begin +60s --end +180s --compress zstd huge two-minutes\n"
                  "ctftrace convert --merge build-trace one-trace\n",
      .flags = flags,
      .min_operands = 2,
      .max_operands = 2,
  };
  parse_flags(&usage, argc, argv);
  struct job job = {
      .target.version = parse_version(to), .starts_late = typed.begin, .salvages = salvage};
  struct target *target = &job.target;
  int status = packing_parse(compress, checksum, encrypt, &target->packing);
  target->tail = tail_layout(target->packing);
  if (status == EXIT_GOOD && packing_is_on(target->packing))
    status = packer_open(target->packing, typed.key_file, &target->packer);
  if (status == EXIT_GOOD)
    status = convert(&job, argv[0], argv[1], &typed, merge);
  if (target->packer)
    packer_close(target->packer);
  return status;
}

const struct command command_convert = {
    "convert", "rewrite a trace: format, packing, time range, events", run};
