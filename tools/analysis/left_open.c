/* The descriptors that a process opened and still has at its end, or at the end of the trace. */
#include <sched.h>
#include <unistd.h>

#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"

void left_open_take(struct analysis *analysis, struct process *process) {
  const struct descriptors *table = &process->descriptors;
  if (process->is_left_open_taken || !process->image || process->in_exec ||
      !process_counts(analysis, process))
    return;
  process->is_left_open_taken = true;
  if (table->is_unknown || table->untracked & CLONE_FILES ||
      !coverage_shows_closes(analysis, process->image)) {
    analysis->covered.lacks_left_open++;
    return;
  }
  for (size_t fd = STDERR_FILENO + 1; fd < table->count; fd++) {
    const struct stack *stack;
    const struct file *file = descriptor_left_open(table, fd, &stack);
    if (!file)
      continue;
    const void *key[] = {process, file, stack};
    struct left_open *sum = dict_get(&analysis->left_open, key, sizeof key, sizeof *sum, NULL);
    if (!sum->count)
      *sum = (struct left_open){process, file, stack, fd, 0};
    sum->count++;
  }
}

void left_open_take_all(struct analysis *analysis) {
  DICT_EACH(struct process, process, analysis->processes)
    left_open_take(analysis, process);
}
