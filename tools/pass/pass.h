/* One pass of the analysis over the traces that a user names, for the commands that need one. */
#pragma once

#include "tools/analysis/analysis.h"
#include "tools/input/source.h"

/* What the user typed; NULL where nothing. */
struct pass_flags {
  struct source_flags source;
  struct symbol_flags symbols;
  const char *processes, *skip, *all;
};

/* clang-format off */
#define PASS_FLAGS(typed)                                                                          \
  {"process", 'p', "LIST", "only these pids or program names", &(typed).processes, true},          \
  {"pid", 0, "LIST", "the same as --process", &(typed).processes, true},                           \
  {"all", 0, NULL, "every run in the folder, not only the newest", &(typed).all, false},           \
  SOURCE_FLAGS((typed).source), SYMBOL_FLAGS((typed).symbols)
/* clang-format on */

struct pass {
  struct source source;
  struct analysis analysis;
};

/* Both exit with a message after a wrong flag. Add observers between the two. */
void pass_open(struct pass *pass, const char *path, const struct pass_flags *typed);
void pass_run(struct pass *pass);
/* Runs it as far as the next item that -e lets through, and returns that; NULL at the end.
 * pass_run() does the rest. */
const struct ctfread_item *pass_next(struct pass *pass);
int pass_close(struct pass *pass); /* Returns an enum exit_status. */

/* Shows an analysis the gaps ahead of it. The reader then starts again. */
void pass_survey(struct analysis *analysis, struct ctfread *reader);
