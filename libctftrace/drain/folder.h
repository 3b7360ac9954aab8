/* The folder of the trace that is being written. */
#pragma once

#include "libctftrace/drain/context.h"

int output_open(struct drain *drain);
/* Whether the directory that the driver has open has been deleted. */
bool output_is_deleted(const struct drain *drain);

/* Begins a trace with no files. The next folder_open() makes its folder. */
void trace_restart(struct drain *drain);
/* Makes the folder, or opens the one that an earlier drain made. */
int folder_open(struct drain *drain);
/* Closes it, and its stream files. */
void folder_close(struct drain *drain);
/* Takes the mark of an unfinished trace away. */
int folder_complete(struct drain *drain);
void folder_remove(int parent, const char *name);

/* Where a snapshot lies until it is whole. */
void folder_hidden_name(const struct drain *drain, char name[48]);
/* Sets the trace's name to the first from `first` on that is free, and returns its number. */
uint32_t folder_choose_name(struct drain *drain, const char *infix, uint32_t first);
