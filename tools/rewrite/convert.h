/* Writes traces again, in another format or packing. Each call exits with a message on failure. */
#pragma once

#include "tools/pack/pack.h"

/* What the reader is to be opened with, without and with `merges`. */
enum {
  MERGE_FLAGS = CTFREAD_WITH_PACKETS | CTFREAD_WITH_STATE | CTFREAD_WITH_GAPS,
  COPY_FLAGS = CTFREAD_WITH_PACKETS | CTFREAD_WITH_STATE | CTFREAD_BY_STREAM | CTFREAD_SEPARATE,
};

struct convert_input {
  const char *path;
  struct ctfread *reader;
  const struct ctfread_item *(*next)(void *argument); /* The reader's next item that is to stay. */
  void *argument;
  bool starts_late;      /* There is a --begin. */
  const char *processes; /* As -p takes them; NULL for all. */
};

/* Takes --to and the packing flags as they were typed. */
struct job *convert_open(const char *format, const struct packing_flags *packing, bool merges);

/* Fills the new folder `output`, and frees the job. */
void convert_run(struct job *job, const struct convert_input *input, const char *output);
