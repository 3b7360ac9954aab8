/* Writes an event of each level, and again for each line of its input: a line that starts with `f`
 * in a forked child, and any other after it is given to ctftrace_enable(). */
#include <ctftrace.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define warning "a program's own macro"
#define LISTED (level, info), (u8, round)

TRACE_EVENT(app, failed, (level, error), (u8, round));
TRACE_EVENT(app, listed, LISTED);

static struct ctftrace_event *declared;

static void write_all(int round) {
  TRACE_SCOPE(app, scope, (level, debug), (u8, round, round));
  TRACE(app, failed, round);
  TRACE_INSTANT(app, slow, (level, warning));
  TRACE(app, listed, round);
  TRACE_INSTANT(app, plain, (u8, level, round));
  TRACE_BEGIN(app, span, (level, info));
  TRACE_END(app, span, (level, info));
  TRACE_ASYNC_BEGIN(app, job, 1, (level, debug));
  TRACE_ASYNC_END(app, job, 1, (level, debug));
  ctftrace_write(declared, &(struct ctftrace_value){.u = round}, 1);
}

int main(void) {
  char line[100];
  ctftrace_declare(&declared, "app:declared", "(level, debug), (u8, round)");
  for (int round = 0; round == 0 || fgets(line, sizeof line, stdin); round++) {
    if (round && *line == 'f' && fork()) {
      wait(NULL);
      continue;
    }
    if (round && *line != 'f' && *line != '\n')
      ctftrace_enable(line);
    write_all(round);
    if (write(STDOUT_FILENO, "\n", 1) != 1 || (round && *line == 'f'))
      return 0;
  }
  return 0;
}
