/* Which kind of machine recorded a trace, as an enum machine. */
#pragma once

#include "ctfread.h"

struct machines {
  unsigned of_unmarked;             /* For traces that do not say; 0 if nothing is known. */
  const struct ctfread_trace *last; /* The latest that was asked for, and its answer. */
  unsigned of_last;
};

/* A trace of version 1 tells only by the name of its dynamic linker. Where there is such a trace,
 * this reads the state streams, and the reader starts again. */
void machines_find(struct machines *machines, struct ctfread *reader);
unsigned machine_of(struct machines *machines, const struct ctfread_trace *trace);
