/* The output is made in a hidden folder, and gets its name only when it is whole. Any exit before
 * then, and any signal that would end the command, removes that folder. */
#pragma once

/* Returns the folder to fill. Exits with a message unless `output` is new or an empty folder, and
 * outside `input`, which is a real path. */
const char *staging_begin(const char *output, const char *input);

/* Ends the command if a signal has asked for that. */
void staging_check_signals(void);

void staging_finish(void);
