/* Notes which objects are loaded where, so that addresses can be named later. */
#ifndef LIBCTFTRACE_RUNTIME_MODULES_H
#define LIBCTFTRACE_RUNTIME_MODULES_H

/* Forgets what was noted: a new buffer file has begun, after a start or a fork. */
void modules_reset(void);

/* Both take no lock of the loader and do not allocate: they may run in any event's slow path. */
void modules_note_all(void);
void modules_note_address(const void *address);

#endif
