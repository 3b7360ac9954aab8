/* Log lines whose arguments are easy to get wrong. It compiles as C and as C++. */
#include <ctftrace.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct label {
  char text[16];
};

static struct label label_of(int number) {
  struct label label;
  snprintf(label.text, sizeof label.text, "no. %d", number);
  return label;
}

static void on_signal(int number) {
  TRACE_LOG(info, handler, "signal %d in %s", number, __func__);
}

/* Nothing may be read past `end`. */
static void log_up_to(char *end) {
  for (int i = 0; i < 5; i++)
    end[i - 5] = "hello"[i];
  TRACE_LOG(info, bounds, "%.5s %.*s|%.*s|", end - 5, 2, end - 2, 0, end);
  TRACE_LOG(info, bounds, "%2$.*1$s %2$.1s", 3, end - 3);
  memcpy(end - 2 * sizeof(wchar_t), L"\u00e9\u20ac", 2 * sizeof(wchar_t));
  TRACE_LOG(info, bounds, "%.5ls", (wchar_t *)(void *)end - 2);
}

static void log_pointers(void) {
  char *wild = (char *)16;
  const char *volatile none = NULL;
  int count = 7;
  TRACE_LOG(info, pointers, "%p %s %p", wild, "text", (wchar_t *)32);
  TRACE_LOG(info, pointers, "%s|%d", none, 1);
  TRACE_LOG(info, pointers, "a%nb", &count);
  TRACE_LOG(info, pointers, "%d", count);
}

int main(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *pages =
      (char *)mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct {
    unsigned low : 3;
    long long wide : 40;
  } bits = {5, -3};
  int evaluated = 0;
  mprotect(pages + page, page, PROT_NONE);
  static struct sigaction action;
  action.sa_handler = on_signal;
  sigaction(SIGUSR1, &action, NULL);
  for (int round = 0; round < 2; round++) {
    log_up_to(pages + page);
    log_pointers();
  }
  raise(SIGUSR1);
  errno = ENOENT;
  TRACE_LOG(error, net, "cannot open %s: %m", "a.txt");
  int error = errno;
  TRACE_LOG(warning, net, "retry %d of %s after %.1f s", 2, "db", 0.25);
  TRACE_LOG(debug, net, "%d %d", ++evaluated, 0);
  TRACE_LOG(info, values, "no arguments");
  TRACE_LOG(info, values, "%u %lld %d %s", bits.low, (long long)bits.wide, (bool)2,
            label_of(3).text);
  TRACE_LOG(info, values, "%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%s %m", 1, 2,
            3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0,
            "!");
  printf("%d %d\n", evaluated, error == ENOENT);
  return 0;
}
