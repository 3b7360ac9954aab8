/* The whole terminal, for a command that draws it again and again. However the command ends or is
 * stopped, short of SIGKILL and SIGSTOP, the terminal is put back as it was. */
#pragma once

#include "tools/util/output.h"

/* Whether standard output is a terminal that can move its cursor. */
bool screen_is_possible(void);
void screen_open(struct output *out);
void screen_close(void);

void screen_size(size_t *columns, size_t *lines);
/* Replaces what it shows with the lines in a memory output. What does not fit is left out. */
void screen_draw(const struct output *text);

/* SCREEN_QUIT is for `q` and Ctrl-C. Other signals that end a command still do. */
enum screen_event { SCREEN_DUE, SCREEN_REDRAW, SCREEN_QUIT };
/* `due_ms` is as now_ms() gives it. */
enum screen_event screen_wait(uint64_t due_ms);
