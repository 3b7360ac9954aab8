/* A recording's folder of shared files: making it, joining it, and its end.
 *
 * The folder's name is a secret that passes from parent to child. Under root any user who knows
 * it may make a buffer there, so the tree stays traced through a change of user. */
#pragma once

#include "common/base/values.h"
#include "libctftrace/session/shared.h"

enum { RECORDING_PATH_SIZE = SETTINGS_MAX_PATH + 160 };

/* As one process has it mapped. Start with all zeros; later uses keep the same addresses. */
struct recording {
  struct config *config;
  struct page *page;
  struct area nodes;              /* The page again, as far as its nodes are needed. */
  uint64_t page_size;             /* Of its file. */
  char path[RECORDING_PATH_SIZE]; /* Empty where it has no files, and one process is alone in it. */
};

/* Bytes of the journal, for lock_byte(). */
enum {
  LOCK_MEMBERS,   /* Each process shares it, through its mapping of the configuration. */
  LOCK_ATTENDANT, /* The standby sleeps until it is free. */
  LOCK_WORK,      /* Held while draining. */
  LOCK_STANDBY,   /* The standby holds it from when it is ready to take over. */
};

/* Chooses `path`, in shared memory or else in the output directory; or leaves it empty. Returns
 * why shared memory cannot be used, or 0. */
int recording_place(struct recording *recording, struct config *config);
/* Makes the files there, and joins. `clock` may be NULL, for a new one. */
int recording_create(struct recording *recording, struct config *config,
                     const struct trace_clock *clock);

/* -EAGAIN: it is still being made, or its maker died. -ESRCH: it has closed, and cannot be joined.
 * -EPROTONOSUPPORT: another version. */
enum access { ACCESS_LOOK, ACCESS_JOIN };
int recording_open(struct recording *recording, const char *path, enum access access);
/* No longer keeps the recording open. `journal` is that file, opened anew. */
void recording_leave(struct recording *recording, int journal);
/* Leaves zeros in place of the mappings, for threads that are about to read them. */
void recording_forget(struct recording *recording);
void recording_unmap(struct recording *recording);

/* Opens one of its files, for reading and writing. */
int recording_file(const char *path, const char *name);
/* Opens the file that carries one of the locks after LOCK_MEMBERS. That is the journal, unless the
 * kernel only locks whole files: then each has a file of its own. */
int recording_lock_file(const struct recording *recording, int lock);
/* Whether no process is in it, or expected to be. `journal` is that file. */
bool recording_is_empty(const struct recording *recording, int journal);
/* If it is, keeps others from joining, and returns true. */
bool recording_close(struct recording *recording, int journal);
void recording_remove(const char *path);
/* For one that recording_open() finds half made. */
void recording_remove_abandoned(const char *path);

/* Visits those of an output directory, or with id 0 all in shared memory. `output` may be NULL. */
void recordings_find(uint64_t directory_id, const char *output,
                     void (*visit)(const char *path, void *context), void *context);

/* The value of RECORDING_VARIABLE: where the recording is, and where a program that comes too late
 * for it is to record. */
void recording_variable(const struct recording *recording, struct text *value);
/* Returns the path, or NULL. */
const char *recording_variable_parse(const char *value, struct span *output);

void recording_note_untraced(struct page *page, const char *program, const char *why);
/* A new program is about to start, and needs a moment before it can join; or has had it. */
void recording_expect(struct page *page);
void recording_expect_no_more(struct page *page);

uint64_t ipc_namespace(void);
