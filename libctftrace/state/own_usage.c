/* A process's first and last reading of its usage; see own_usage.h. */
#include "libctftrace/state/own_usage.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "common/base/sys.h"
#include "common/base/usage.h"

/* The system call's, whatever the size of libc's time_t. */
struct kernel_rusage {
  long user[2], system[2], peak_kib, unused[3], minor_faults, major_faults, more[8];
};

/* The kernel's peak outlasts exec, so it may be that of the program that started this one. */
static long inherited_peak_kib;

static uint64_t ns_of(const long time[2]) {
  return (uint64_t)time[0] * SECOND + (uint64_t)time[1] * 1000;
}

static struct thread_usage read_own_clock(uint64_t now) {
  uint64_t cpu_ns = own_cpu_ns();
  long tid = sys_call(SYS_gettid);
  return (struct thread_usage){cpu_ns && tid > 0 ? now : 0, tid, cpu_ns};
}

void usage_note_start(struct buffer_header *header) {
  bool forked = header->process.forked;
  struct kernel_rusage used = {0};
  uint64_t now = header->process.start_time;
  if (!forked)
    sys_call(SYS_getrusage, RUSAGE_SELF, &used);
  inherited_peak_kib = used.peak_kib;
  header->first_thread =
      forked ? (struct thread_usage){now, header->process.pid, 0} : read_own_clock(now);
}

void usage_note_end(struct buffer_header *header) {
  struct kernel_rusage used;
  if (sys_call(SYS_getrusage, RUSAGE_SELF, &used))
    return;
  uint64_t peak_bytes = used.peak_kib > inherited_peak_kib
                            ? 1024 * (uint64_t)used.peak_kib
                            : resident_read(AT_FDCWD, "/proc/self/status").peak_bytes;
  header->last_thread = read_own_clock(header->end_time);
  header->last_usage = (struct resources){header->end_time,  ns_of(used.user),  ns_of(used.system),
                                          used.minor_faults, used.major_faults, 0,
                                          peak_bytes};
}
