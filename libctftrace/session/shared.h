/* What the processes of one recording share, beside their buffers: the configuration, which they
 * only read, and the page, which they all write. Under root some of them may belong to other
 * users, so nothing in the page is trusted. */
#pragma once

#include <pthread.h>

#include "libctftrace/ring/buffer.h"

#define RECORDING_MAGIC 0x3243455246544321ULL

/* The start of the journal; drain/journal.h has the rest. */
struct config {
  uint64_t magic; /* Stored last. */
  uint32_t version;
  uint8_t external; /* `ctftrace record` made it. */
  uint8_t sends, has_standby;
  uint8_t in_shared_memory; /* Else there is none, and the buffers are System V segments. */
  uint64_t directory_id;
  uint64_t token; /* Only those who can read this can offer the drain a buffer. */
  uint64_t ipc_namespace, budget;
  uint8_t id[16];
  /* Robust, and held by whoever sleeps on the wakeup: so `word` tells whether anyone does. */
  union {
    pthread_mutex_t mutex;
    uint32_t word;
    uint64_t padding[7];
  } attendant;
  uint64_t has_lock_files;              /* See recording_lock_file(). */
  char given_output[SETTINGS_MAX_PATH]; /* CTFTRACE_OUTPUT as the first process saw it. */
  struct settings settings;             /* `output` is absolute. */
};

/* Wakes a drain. */
struct wakeup {
  uint32_t posted, sleeping;
};

/* A node of the search tree that gives equal classes equal ids. */
struct class_node {
  uint64_t hash;
  uint32_t id, unused;
  uint32_t children[2]; /* By the next bit of the hash; 0 for none. */
};

enum { WANTED_BITS = 4096 };

/* What `record` says of processes that came to a bad end; see bad_ends.h. */
enum { STARTS_KEPT = 16, BAD_ENDS_KEPT = 6 };
struct bad_ends {
  struct program_start {
    uint32_t pid;
    char name[28];
  } starting[STARTS_KEPT], unstarted[BAD_ENDS_KEPT]; /* The first is by pid, modulo. */
  struct killed_process {
    uint32_t pid, status;
  } killed[BAD_ENDS_KEPT];
  uint32_t unstarted_count, killed_count;
};

struct page {
  struct trace_clock clock;
  struct wakeup wakeup;
  struct budget budgets[BACKING_PRIVATE + 1];
  uint64_t
      wanted[WANTED_BITS / 64]; /* A bit for each serial, modulo, that has work for the drain. */
  uint64_t next_trigger_ns;
  uint64_t crossing; /* By a hash: async scopes that one process begins and another ends. */
  uint64_t expected_until_ns; /* Until then the recording waits for `expected` new programs. */
  /* Over the processes that have ended: their CPU time less their samples', and their number. */
  uint64_t cpu_behind_ns, cpu_endings;
  uint32_t expected;
  uint32_t serials, published, segments, endings; /* Of buffers, so far. */
  uint32_t silent;                                /* Live ones that cannot post the wakeup. */
  uint32_t first_pid;
  uint32_t closed; /* No process may join any more. */
  uint32_t snapshots;
  int32_t drain_error; /* While it is not 0, waiting for the drain is pointless. */
  int32_t error_to_tell;
  uint32_t damaged_pid; /* To be told too. */
  uint32_t untraced;    /* Processes that could not record. */
  uint32_t node_count, nodes_reserved;
  uint32_t class_count[CHANNEL_COUNT];
  uint32_t wants_round;      /* Of the drain, over all buffers. */
  char untraced_why[220];    /* For the first of them. */
  char outdated[32];         /* A program that has loaded OUTDATED_RUNTIME. */
  uint32_t released;         /* Buffers that a drain has removed. */
  uint32_t cpu_asked;        /* See cpu_request.h. */
  uint16_t forbids_sampling; /* Some process has a seccomp filter that does. */
  uint16_t has_told_of_cpu;  /* That a process cannot be sampled. */
  struct bad_ends bad_ends;
  char events[RULES_MAX_TEXT]; /* The rules that a new program starts with. */
  struct class_node nodes[];   /* The first is the root, and no class. */
};

enum { CONFIG_SIZE = 16384, PAGE_MAPPED = 65536 };
enum { JOURNAL_RESERVED = 24576, JOURNAL_MAPPED = 512 * 1024 };
_Static_assert(sizeof(struct config) == 12544 && sizeof(struct page) == 3864,
               "a change of layout needs a new FORMAT_VERSION");
