/* Who drains this process's buffer: `ctftrace record`, a thread of ours, or, where there is
 * neither, whichever thread needs it done. */
#ifndef LIBCTFTRACE_RUNTIME_CONSUMER_H
#define LIBCTFTRACE_RUNTIME_CONSUMER_H

#include <stdbool.h>
#include <stdint.h>

/* Once, in the constructor: it takes the loader's lock, which a forked child may find held. */
void consumer_init(void);

/* Under the process lock, as a buffer begins and ends. */
void consumer_prepare(bool forked);
void consumer_forget(void);
void consumer_after_fork(void);

/* Creating a thread allocates, so this is only for constructors, API calls and atfork handlers. */
void consumer_start(void);
/* Returns once the kernel no longer counts the thread, and whether there was one. */
bool consumer_pause(void);
/* Under the control lock: completes the trace. */
int consumer_finish(void);

/* The rest is safe in a signal handler. */

/* There is work. */
void drain_wake(void);
/* Now and then from a writer: passes on the consumer's messages, and stands in for its timer. */
void drain_tend(void);
bool drain_can_help(void);

/* Waits until the counter `done` has reached `ticket`. -ESRCH: the drain is gone. */
int drain_await(uint32_t *done, uint32_t ticket, uint64_t timeout_ns);
int drain_request_flush(void);
int drain_request_snapshot(const char *cause, uint64_t timeout_ns);
/* Asks for one without waiting, unless the last was asked for too recently. */
void drain_trigger_snapshot(const char *cause);

#endif
