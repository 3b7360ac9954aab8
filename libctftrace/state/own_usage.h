/* The two readings that a process takes of its own usage. The drain takes those in between. */
#pragma once

#include "libctftrace/ring/layout.h"

void usage_note_start(struct buffer_header *header);
/* Safe in a signal handler. */
void usage_note_end(struct buffer_header *header);
