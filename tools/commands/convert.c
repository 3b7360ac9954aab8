/* ctftrace convert: reads any trace, and writes it again in another format, packing or extent. */
#include "tools/rewrite/convert.h"
#include "tools/commands/command.h"
#include "tools/input/source.h"
#include "tools/util/message.h"

static const char *salvage;

static const struct ctfread_item *next_item(void *argument) {
  struct source *source = argument;
  const struct ctfread_item *item = source_next(source);
  if (source->damage && !salvage)
    die(EXIT_FAILED, "nothing is written, since the input cannot be read whole; --salvage converts "
                     "what can be read");
  return item;
}

static int run(int argc, char **argv) {
  struct source_flags typed = {0};
  struct packing_flags packing = {0};
  const char *to = "ctf-1.8", *merge = NULL, *processes = NULL;
  const struct flag flags[] = {
      {"to", 0, "FORMAT", "the format: ctf-1.8 (default), ctf-2 or ctf-1.6", &to, false},
      {"compress", 0, "SCHEME",
       "compress each packet: zstd, gzip, xz or bzip2; zstd:9 sets the level", &packing.compress,
       false},
      {"checksum", 0, "SCHEME", "checksum each packet: crc32, md5 or sha1", &packing.checksum,
       false},
      {"encrypt", 0, NULL, "encrypt each packet with AES-256-GCM and the key of --key-file",
       &packing.encrypt, false},
      {"merge", 0, NULL, "make one trace of few streams from all the traces", &merge, false},
      {"process", 'p', "LIST", "only these pids or program names, each as a trace of its own",
       &processes, true},
      {"salvage", 0, NULL, "from a damaged input, convert what can be read", &salvage, false},
      SOURCE_FLAGS(typed),
      {0},
  };
  const struct usage usage = {
      .synopsis = "convert [FLAGS] IN OUT",
      .description =
          "Writes the traces under IN again, into the new folder OUT. With no flag the\n"
          "result is plain CTF 1.8, which every reader takes. IN is never changed, and OUT\n"
          "appears only when it is whole.\n",
      .examples = "ctftrace convert --key-file key packed plain\n"
                  "ctftrace convert --begin +60s --end +180s --compress zstd huge two-minutes\n"
                  "ctftrace convert -p cc1 build-trace compilers\n"
                  "ctftrace convert --merge build-trace one-trace\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 2,
      .max_operands = 2,
  };
  parse_flags(&usage, argc, argv);
  packing.key_file = typed.key_file;
  struct job *job = convert_open(to, &packing, merge);
  struct source source;
  source_open(&source, argv[0], &typed, merge ? MERGE_FLAGS : COPY_FLAGS);
  convert_run(
      job,
      &(struct convert_input){argv[0], source.reader, next_item, &source, typed.begin, processes},
      argv[1]);
  return source_close(&source);
}

const struct command command_convert = {
    "convert", "Cut, compress, encrypt or merge a trace, or change its format", run};
