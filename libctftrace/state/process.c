/* The state of this process's recording; see process.h. */
#include "libctftrace/state/process.h"

#include "common/base/sys.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/own_usage.h"

struct process process = {.slot_count = 1};

bool process_is_own(void) {
  long pid = sys_call(SYS_getpid);
  return LOAD(fork_wiped->ready) && (pid < 0 || (uint32_t)pid == process.pid);
}

void phase_set(enum phase phase) {
  STORE_RELEASE(process.phase, phase);
  slots_make_stale(process.header);
}

void announce_ending(enum ending ending, const char *cause) {
  copy_shared_text(process.header->ending_cause, cause, CAUSE_SIZE);
  STORE(process.header->end_time, process_ticks());
  usage_note_end(process.header);
  STORE_RELEASE(process.header->ending, ending);
}
