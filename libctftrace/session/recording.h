/* What the processes of one recording share: the settings, the clock, and the way to the launcher.
 * It is a file in shared memory under `ctftrace record`, a dotfile in the trace directory under
 * plain LD_PRELOAD, and nameless memory that forks inherit in a linked program. */
#pragma once

#include <pthread.h>

#include "libctftrace/ring/layout.h"
#include "libctftrace/session/settings.h"

#define RECORDING_MAGIC 0x3143455246544321ULL

struct recording {
  uint64_t magic;
  uint64_t directory_id;
  uint64_t token; /* Only those who can read this can offer the launcher a buffer. */
  struct trace_clock clock;
  uint64_t last_pair_ns; /* When the clock was last noted on disk. */
  uint64_t unpruned;     /* Bytes written since the size cap was last enforced. */
  struct wakeup wakeup;
  uint32_t external;      /* `ctftrace record` drains its buffers. */
  uint32_t registrations; /* Buffers made so far. */
  uint32_t followed;      /* A child may still come to look for this file. */
  uint32_t untraced;      /* Processes that could not record. */
  uint32_t first_pid, unused;
  union {
    pthread_mutex_t mutex; /* Robust, and held by the launcher for as long as it drains. */
    uint32_t word;
    uint64_t room[8];
  } launcher;
  char untraced_why[256];               /* For the first of them. */
  char given_output[SETTINGS_MAX_PATH]; /* CTFTRACE_OUTPUT as the first process saw it. */
  struct settings settings;             /* `output` is absolute. */
};

/* Makes the output directory, and `settings->output` absolute. */
int output_prepare(struct settings *settings, const char *program);

/* Makes one at `path`; or, where that is NULL, in nameless memory. */
int recording_create(struct recording **recording, const char *path,
                     const struct settings *settings, uint64_t directory_id);
int recording_open(struct recording **recording, const char *path);
void recording_close(struct recording *recording);

/* Opens the recording of a buffer that `ctftrace record` drains. */
int recording_of(struct recording **recording, const struct buffer_header *header);

bool launcher_lives(const struct recording *recording);
bool launcher_will_finish(const struct buffer_header *header);
void recording_note_untraced(struct recording *recording, const char *program, const char *why);
