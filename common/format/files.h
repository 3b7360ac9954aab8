/* The names of ctftrace's files, in a trace directory and in shared memory. */
#pragma once

/* In a trace's folder. Readers skip names that start with a dot. */
#define METADATA_FILE "metadata"
#define NEW_METADATA_FILE ".metadata" /* Until it is whole. */
#define STATE_FILE "state"
#define STREAM_FILE_PREFIX "stream_"
#define RECEIVED_FILE ".received" /* From `ctftrace receive`: the trace's UUID. */
/* Marks a trace that is not complete. Whoever is writing the trace holds a lock on it. */
#define UNFINISHED_FILE ".unfinished"

/* Beside the traces. */
#define SNAPSHOT_INFIX "-snapshot-"         /* PROG-PID-snapshot-N */
#define NEW_SNAPSHOT_PREFIX ".snapshot-"    /* Until it is whole. */
#define CLOCK_FILE_PREFIX ".clock-"         /* Then the clock's UUID: its corrections. */
#define RECORDING_FILE_PREFIX ".recording-" /* The page of a recording under plain LD_PRELOAD. */

/* In shared memory: the prefix, the directory's id, and then a pid or PAGE_INFIX. */
#define SHARED_MEMORY_DIR "/dev/shm"
#define SHARED_FILE_PREFIX "ctftrace-"
#define PAGE_INFIX "-page-"
