/* Starts the standby, so that the host never sees a child of ours. */
#pragma once

/* Returns the pipe that the standby waits on; close it once the recording at `path` is made and
 * held. Negative where this process has to go without. */
int standby_spawn(const char *path, const char *output);

/* Finds the standby's program. Call it before the host can change its directory. */
void standby_find(void);
