/* The settings of a recording, as its shared files hold them. session/settings.h parses them. */
#pragma once

#include "common/rules/rules.h"

enum { SETTINGS_MAX_PATH = 2048 };
#define WAIT_FOREVER UINT64_MAX
#define BUFFER_MIN 4096
#define BUFFER_MAX (1024 * 1024 * 1024)

enum context_field {
  CONTEXT_PID = 1,
  CONTEXT_TID = 2,
  CONTEXT_CPU = 4,
  CONTEXT_CALLER = 8,
  CONTEXT_PAYLOAD_SIZE = 16,
};
enum header_choice { HEADER_AUTO, HEADER_COMPACT, HEADER_LARGE };

/* Part of the journal's format: no pointers, and one layout for 32 and 64 bits. */
struct settings {
  uint64_t buffer, wait_ns, max_size, snapshot_interval_ns;
  uint64_t snapshot_signals; /* A SIGNAL_BIT for each. */
  uint32_t packet_limit;     /* The most event bytes in a packet, or 0; for datagrams. */
  uint32_t packing; /* What `record` does to each packet, in its own code; 0 for nothing. */
  uint8_t flight, snapshot_on_crash, snapshot_on_exit;
  uint8_t context; /* enum context_field */
  uint8_t clock;   /* enum clock_choice */
  uint8_t header;  /* enum header_choice */
  uint8_t follow, all_locks;
  uint8_t
      rations_waits; /* Once a thread has waited `wait_ns`, it waits half of its time at most. */
  uint8_t snapshot_on_deadlock;
  uint8_t level;   /* CTF's number; 0 as LEVEL_DEBUG. */
  uint8_t profile; /* Calls that wait carry a stack, and the next two have other defaults. */
  uint32_t cpu_hz; /* Samples for each second of a thread's CPU time, at the start; 0 for none. */
  uint32_t heap_distance; /* The mean bytes between samples of the heap; 0 records all blocks. */
  uint32_t given;         /* A bit for each row of `setting_table` that the user has set. */
  uint8_t unused[56];
  char output[SETTINGS_MAX_PATH];
  char events[RULES_MAX_TEXT], triggers[RULES_MAX_TEXT], keep[RULES_MAX_TEXT];
  char stacks[RULES_MAX_TEXT];
};
