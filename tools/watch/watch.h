/* `record --print`: shows the events of a recording on standard error as they happen. */
#pragma once

#include "tools/control/control.h"

/* Sets the options' `watcher`, and the rules to record with. `has_heap` says that a flag has asked
 * for the heap. Exits with a message where other options do not go with it. */
void watch_prepare(struct record_options *options, bool has_heap);
