/* The process lock, for the runtime's rare changes. It blocks signals while it is held, so no
 * handler meets it in its own thread; a forked child finds it free; and it may be taken twice. */
#ifndef LIBCTFTRACE_RUNTIME_LOCK_H
#define LIBCTFTRACE_RUNTIME_LOCK_H

void process_lock(void);
void process_unlock(void);

#endif
