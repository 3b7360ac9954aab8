/* The one way in which a traced program hears from us: a line on its standard error. */
#pragma once

enum { LOG_LINE_MAX = 640 };

/* Writes "ctftrace: ...\n" with the formats of text.h; control characters become `?`. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

/* The text of a negative errno. */
const char *error_text(int error);

/* Lets the runtime carry the lines of a thread that cannot reach standard error. */
extern void (*log_carrier)(const char *line);
void log_write(const char *line);

/* From now on, lines go only to the file that is standard error now, or to a terminal: a program
 * that closes it may get its number back for a file of data. */
void log_keep_to_stderr(void);
