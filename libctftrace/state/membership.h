/* Finds or makes the recording that this process belongs to. */
#pragma once

#include <stdbool.h>

/* At the runtime's start, under the process lock: as the environment says. */
void session_begin_if_asked(void);
/* For ctftrace_start_with(), under the control lock. */
int session_begin(const char *directory, const char *const *settings);
void session_end(void);

/* From a safe place: the line on a terminal, and the variable for children. False where the
 * recording is another process's. */
bool session_announce(void);
/* Rules from ctftrace_enable() that wait for a recording. */
int session_defer_rules(const char *rules);
const char *session_child_variable(void);
/* See ctftrace_hook_exec_origin(). */
const char *session_exec_origin(char *origin);
