/* Joins the rows of two reports by names that hold from one run or build to the next. */
#pragma once

#include "tools/diff/figures.h"

struct row {
  enum section_id section;
  const char *program, *kind, *name; /* The first two may be NULL. */
  enum { ROW_PLAIN, ROW_SUM, ROW_UNMATCHED_FILES } role;
  bool needs_symbols;
  bool is_in[SIDES];
  bool has_hung[SIDES];    /* A run has no end, and is far longer than any that has. */
  uint32_t unknown[SIDES]; /* A bit for each figure. */
  uint64_t values[SIDES][FIGURES];
};

struct rows {
  struct dict all, texts;
  bool by_program;          /* Where each side has one program, the two may have any names. */
  bool has_unmatched_files; /* On both sides, so that they may be the same under other names. */
};

void rows_join(struct rows *rows, struct side sides[SIDES]);
void rows_free(struct rows *rows);

/* Code with no name goes by its module: "libjson.so+0x1a2b" is elsewhere in the next build. */
const char *lasting_function_name(struct analysis *analysis, const char *label);
