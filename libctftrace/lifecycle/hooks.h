/* What the preload library may ask of the runtime. The two are built and installed together, so
 * these names are exported under a private version and may change. All of them keep errno. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "common/format/environment.h"
#include "libctftrace/lifecycle/signals.h"
#include "libctftrace/sampler/relay.h"
#include "libctftrace/sampler/sampler.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/own.h"
#include <ctftrace/inline.h>

struct sock_fprog;

/* Before a thread is created; then either on failure, or first thing in the new thread. */
CTFTRACE_API void ctftrace_hook_thread_expected(void);
CTFTRACE_API void ctftrace_hook_thread_failed(void);
CTFTRACE_API void ctftrace_hook_thread_started(void);
/* After any thread's name has changed. */
CTFTRACE_API void ctftrace_hook_thread_renamed(void);

/* In the child of a fork that runs no atfork handlers. */
CTFTRACE_API void ctftrace_hook_forked(void);
/* Just before vfork, or a clone that shares memory and this thread's TLS. Until the parent goes on,
 * events land in its ring with the child's pid as their tid, and the hooks below that end or
 * change the process do nothing. */
CTFTRACE_API void ctftrace_hook_vfork(void);

/* Before a clone that shares this thread's TLS and runs beside it. Slows the thread for good. */
CTFTRACE_API void ctftrace_hook_share_thread(void);

/* Before a thread makes the exit system call itself. Returns whether the process ends with it. */
CTFTRACE_API bool ctftrace_hook_thread_leaves(void);

/* Before _exit; and before an exec that is expected to work, and after it if it did not.
 * `was_followed`: the new program was expected. */
CTFTRACE_API void ctftrace_hook_exit(void);
CTFTRACE_API void ctftrace_hook_exec(void);
CTFTRACE_API void ctftrace_hook_exec_failed(bool was_followed);
/* Before a program is started that will load the preload library: the recording waits for it. */
CTFTRACE_API void ctftrace_hook_expect_child(void);
/* For `record`'s summary, as bad_ends_expect() and bad_ends_note(). The first takes 0 for the
 * calling process. */
CTFTRACE_API void ctftrace_hook_starting(int pid, const char *path);
CTFTRACE_API void ctftrace_hook_reaped(int pid, int status);

/* The one variable, "NAME=value", that a child needs beside LD_PRELOAD to join this
 * recording. NULL where children are not followed, or nothing is being recorded. */
CTFTRACE_API const char *ctftrace_hook_child_variable(void);
/* What stands for the start of that value, up to ORIGIN_END, where this process itself is to exec.
 * NULL in a child of vfork. */
CTFTRACE_API const char *ctftrace_hook_exec_origin(char origin[ORIGIN_SIZE]);
/* Whether a new program could open what that variable names, or else record beside it. */
CTFTRACE_API bool ctftrace_hook_child_can_record(void);
/* Notes that a child could not be followed, for the summary of `ctftrace record`. */
CTFTRACE_API void ctftrace_hook_untraced(const char *program, const char *why);

/* Around a call that needs the process to have no thread of ours, such as unshare. */
CTFTRACE_API void ctftrace_hook_step_aside(void);
CTFTRACE_API void ctftrace_hook_step_back(void);
/* Before the process gives up its access to files: chroot, pivot_root, set*id, Landlock. */
CTFTRACE_API void ctftrace_hook_settle(void);
/* The same where the calling thread alone gives up rights, which the consumer would keep. */
CTFTRACE_API void ctftrace_hook_confine_thread(void);
/* Before a seccomp filter is installed; NULL is strict mode. From then on the runtime makes only
 * the system calls that the filter allows. `filter` is the host's pointer, and may be bad. */
CTFTRACE_API void ctftrace_hook_seccomp(const struct sock_fprog *filter, bool all_threads);
/* Whether every such filter lets this system call through; ask before making one of your own. */
CTFTRACE_API bool ctftrace_hook_may_call(long number);

/* Whether that is the runtime's code. On some machines it makes its system calls through
 * syscall(), and the wrapper must only forward those. */
CTFTRACE_API bool ctftrace_hook_is_runtime(const void *address);

CTFTRACE_API bool ctftrace_hook_under_valgrind(void);

/* CTFTRACE_LOCKS=all: also record lock calls that did not block. */
CTFTRACE_API bool ctftrace_hook_all_locks(void);
