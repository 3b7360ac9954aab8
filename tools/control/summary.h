/* The few lines with which `ctftrace record` ends. */
#pragma once

#include "tools/control/program.h"
#include "tools/control/tree.h"

struct summary_options {
  bool preloaded, quiet;
  const char *key_file, *send;
  bool is_outdated; /* The command was built against version 1. */
};

void print_summary(struct tree *tree, const struct program *program,
                   const struct summary_options *options);
