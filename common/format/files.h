/* The names of ctftrace's files, in a trace directory and in shared memory. */
#pragma once

/* In a trace's folder. Readers skip names that start with a dot. */
#define METADATA_FILE "metadata"
#define NEW_METADATA_FILE ".metadata" /* Until it is whole. */
#define STATE_FILE "state"
#define STREAM_FILE_PREFIX "stream_"
#define RECEIVED_FILE ".received" /* From `ctftrace receive`: the trace's UUID. */
#define LOSS_FILE "lost" /* Counts the events that `record --send` did not deliver or keep. */
/* Marks a trace that is not complete. Whoever is writing the trace holds a lock on it. */
#define UNFINISHED_FILE ".unfinished"

/* Beside the traces. */
#define SNAPSHOT_INFIX "-snapshot-"      /* PROG-PID-snapshot-N */
#define NEW_SNAPSHOT_PREFIX ".snapshot-" /* Until it is whole. */
#define CLOCK_FILE_PREFIX ".clock-"      /* Then the clock's UUID: its corrections. */

/* A recording's shared files lie in SHARED_FILE_PREFIX DIRECTORY-PID-RANDOM/SECRET/, where
 * DIRECTORY is the id of the trace directory. That is in shared memory; or, after a dot, in the
 * trace directory. Each buffer is named SERIAL-PID. */
#define SHARED_MEMORY_DIR "/dev/shm"
#define SHARED_FILE_PREFIX "ctftrace-"
#define JOURNAL_FILE "journal"
#define PAGE_FILE "page"
#define LOCK_FILE_PREFIX "lock-"

/* Beside libctftrace.so. */
#define STANDBY_PROGRAM "ctftrace/ctftrace-standby"

/* The runtime, and that of programs which have to be built again before they can be traced. */
#define RUNTIME_LIBRARY "libctftrace.so.2"
#define OUTDATED_RUNTIME "libctftrace.so.1"
