/* What `ctftrace convert` and `recover` add to a trace, and readers know again. */
#pragma once

/* Takes the place of UNFINISHED_FILE once it is certain that the trace's end will never come. */
#define CUT_OFF_FILE ".cut-off"

/* A sender may split a stream that it keeps. The instance ids of the parts differ from here up. */
enum { KEPT_SPLIT_SHIFT = 56 };

/* With --encrypt: a stream of PROCESS_EVENTs that hold the environment's private entries. An empty
 * field stands for an entry that was absent. */
enum { PRIVATE_STREAM = 0xC1FC };
#define PRIVATE_FILE "state_private"

/* In a merged trace, whose packets no longer name their rings: what those had told. */
#define ENV_WAITED "waited_ns"
#define ENV_WRAPPED "wrapped_streams"
#define ENV_ABSENT "absent_events"

/* Readers give this entry to each process of a recording of several: its PROCESS_FIELD. */
#define ENV_PROCESS_NUMBER "number_in_recording"
