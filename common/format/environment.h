/* The keys of two environments: that of a process, and the `env` block of a trace's metadata. */
#pragma once

/* Each setting is a variable with this prefix; session/settings.c has their table. */
#define VARIABLE_PREFIX "CTFTRACE_"
#define OUTPUT_VARIABLE VARIABLE_PREFIX "OUTPUT"
/* Names the recording that a child process joins. It is no setting: only the tracer sets it. */
#define RECORDING_VARIABLE VARIABLE_PREFIX "RECORDING"
/* Its value starts with the new program's origin, "PARENT.PREVIOUS.PID@". The first two are
 * ENV_PARENT and ENV_PREVIOUS for the process that has this pid. Any other is a child of PREVIOUS.
 */
enum { ORIGIN_END = '@', ORIGIN_SIZE = 40 };

#define ENV_TRACER "tracer_name"
#define TRACER_NAME "ctftrace"
#define ENV_VERSION "tracer_major"
#define ENV_RECORDING_ID "recording_id" /* Random; all snapshots of a recording share it. */
#define ENV_HOST "hostname"
#define ENV_MACHINE "machine" /* The family of processors, which decides what a flag means. */
#define ENV_PAGE_SIZE "page_size"
#define ENV_PROGRAM "procname"
#define ENV_PID "vpid"
#define ENV_PARENT_PID "vppid"
#define ENV_COMMAND "command"
#define ENV_CWD "cwd"
#define ENV_PROCESS_ID "process_id" /* Random, and new for each fork and exec. */
#define ENV_FORKED "forked"
/* Numbers in the recording, or 0: the image that made this process, and the one that its exec
 * replaced. Only PROCESS_EVENT has them. */
#define ENV_PARENT "parent_process"
#define ENV_PREVIOUS "previous_process"
#define ENV_SNAPSHOT "snapshot"
#define ENV_SNAPSHOT_CAUSE "snapshot_cause"
#define ENV_SNAPSHOT_PROCESS "snapshot_process" /* The number of the one that caused it. */
#define ENV_END_CAUSE "end_cause"

/* A merged trace counts its processes, and has each one's entries as process_N_NAME. */
#define ENV_MERGED "merged_processes"
#define ENV_MERGED_PREFIX "process_"

/* How a cause begins where a signal ended the process. The signal's name follows. */
#define CAUSE_KILLED "killed by "
#define CAUSE_CRASH "crash: "

#define CAUSE_DEADLOCK "deadlock"
