/* Keeps the runs of TRACE_BEGIN for TRACE_END. `end` is the site of the scope's plain end. */
#pragma once

#include <ctftrace/inline.h>

void span_remember(ctftrace_site *end, struct ctftrace_run run);
/* The thread's latest run of that scope; zeros where it is not known. */
struct ctftrace_run span_recall(ctftrace_site *end);
