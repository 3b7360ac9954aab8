/* What a process and its threads have used of the machine, as a trace tells it. */
#pragma once

#include <stdint.h>

enum { STATE_USAGE = 24, STATE_THREAD_USAGE, STATE_NEW_THREAD };
enum { RING_OF_USAGE = 65532 };
#define USAGE_EVENT "ctftrace:usage"
#define THREAD_USAGE_EVENT "ctftrace:thread_usage"
/* A thread has been given the tid of an earlier one of its process. */
#define NEW_THREAD_EVENT "ctftrace:new_thread"

/* The fields of USAGE_EVENT after `until`; and the keys of an environment that stands in for it. */
#define USAGE_FIELDS(X) \
  X(user_ns) X(system_ns) X(minor_faults) X(major_faults) X(resident_bytes) X(peak_resident_bytes)

/* Times and faults count from the birth of the process, and the peak from its last exec. A size of
 * 0 is not known. */
struct resources {
  uint64_t until; /* When it was read, on the trace's clock; 0 if never. */
#define USAGE_MEMBER(name) uint64_t name;
  USAGE_FIELDS(USAGE_MEMBER)
#undef USAGE_MEMBER
};

struct thread_usage {
  uint64_t until, tid, cpu_ns;
};
