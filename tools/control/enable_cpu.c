/* Switches the CPU samples of running processes, and waits for their answers. */
#include "common/base/sys.h"
#include "libctftrace/session/cpu_request.h"
#include "libctftrace/session/requests.h"
#include "tools/control/control.h"
#include "tools/control/tracees.h"
#include "tools/util/message.h"

/* A consumer thread looks once a second. */
#define PATIENCE (3 * SECOND / 2)

static bool has_answered(const struct buffer_header *header) {
  return LOAD_ACQUIRE(header->cpu_served) == LOAD(header->cpu_asked) || LOAD(header->ending);
}

static int report_answers(const struct tracees *tracees) {
  size_t silent = 0, refused = 0;
  uint32_t silent_pid = 0;
  for (size_t i = 0; i < tracees->count; i++) {
    const struct buffer_header *header = tracees->buffers[i].header;
    if (!has_answered(header) && !silent++)
      silent_pid = header->process.pid;
    if (has_answered(header) && LOAD(header->cpu_obstacle) && !refused++)
      complain("process %u takes no CPU samples: %s", header->process.pid,
               cpu_obstacle_text(LOAD(header->cpu_obstacle)));
  }
  if (silent)
    complain("process %u%s made no traced call just now; sampling begins with its next one. To "
             "sample a program that only computes, start it with --cpu",
             silent_pid, silent > 1 ? ", like some others," : "");
  return refused ? EXIT_FAILED : EXIT_GOOD;
}

int enable_cpu(const char *pid, uint32_t hz) {
  struct tracees tracees;
  tracees_require(&tracees, pid);
  for (size_t i = 0; i < tracees.count; i++) {
    struct buffer_header *header = tracees.buffers[i].header;
    STORE(header->cpu_asked, CPU_ASKED | (tracees.is_record ? CPU_ASKED_OF_ALL : 0) | hz);
    slots_make_stale(header);
  }
  /* A process looks for a request before each sample, so there is no need to wait for a stop. */
  uint64_t began = monotonic_ns();
  for (size_t i = 0; hz && i < tracees.count; i++)
    while (!has_answered(tracees.buffers[i].header) && monotonic_ns() - began < PATIENCE)
      sleep_ns(2 * MILLISECOND);
  int status = hz ? report_answers(&tracees) : EXIT_GOOD;
  tracees_close(&tracees);
  return status;
}
