/* The few lines with which `ctftrace record` ends. */
#ifndef TOOLS_CONTROL_SUMMARY_H
#define TOOLS_CONTROL_SUMMARY_H

#include "tools/control/control.h"
#include "tools/control/program.h"
#include "tools/control/tree.h"

void print_summary(struct tree *tree, const struct program *program,
                   const struct record_options *options, bool preloaded);

#endif
