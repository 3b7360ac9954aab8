/* Runs libiberty's demanglers within bounds. A symbol may refer back to its own parts, so a short
 * one can stand for terabytes of text; and the stack that they take grows with its length. */
#include "tools/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/util/message.h"

enum { NAME_MOST = 64 << 10, MICROSECONDS_MOST = 200000, SAFE_SYMBOL_LENGTH = 4096 };

struct name {
  size_t length;
  bool is_whole, is_rust;
  char text[NAME_MOST];
};

static sigjmp_buf way_out;

static void give_up(int signal) {
  siglongjmp(way_out, signal);
}

static void append(const char *text, size_t length, void *argument) {
  struct name *name = argument;
  size_t room = NAME_MOST - name->length, taken = length < room ? length : room;
  memcpy(name->text + name->length, text, taken);
  name->length += taken;
  if (taken < length)
    siglongjmp(way_out, 1);
}

static void cut_suffix(char *symbol, const char *starts) {
  if (*symbol)
    symbol[1 + strcspn(symbol + 1, starts)] = 0;
}

/* gcc names a coroutine's body after its frame: the coroutine's own symbol, with ".Frame" after it
 * and the length of both before it. Returns that symbol, or else all of `symbol`. */
static char *coroutine_of(char *symbol) {
  const char *end = strstr(symbol, ".Frame.");
  for (char *start = symbol + 1; end && (start = strstr(start, "_Z")) && start < end; start++) {
    char length[24];
    int digits = sprintf(length, "%td", end - start + (ptrdiff_t)strlen(".Frame"));
    if (start - symbol > digits && !memcmp(start - digits, length, digits))
      return start;
  }
  return symbol;
}

/* Rust's older symbols are also valid C++ ones, and have dots of their own, so Rust goes first. */
static void try_both(char *symbol, struct name *name) {
  name->is_rust = true;
  name->is_whole = rust_demangle_callback(symbol, 0, append, name);
  if (name->is_whole || symbol[1] == 'R')
    return;
  name->is_rust = false;
  name->length = 0;
  symbol = coroutine_of(symbol);
  cut_suffix(symbol, ".");
  name->is_whole = cplus_demangle_v3_callback(
      symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, name);
}

static void try_in_time(char *symbol, struct name *name) {
  sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_NODEFER}, NULL);
  if (!sigsetjmp(way_out, false)) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = MICROSECONDS_MOST}, NULL);
    try_both(symbol, name);
  }
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
}

static void end_quietly(int signal) {
  _exit(signal);
}

/* The child may run out of stack. */
static void try_in_child(char *symbol, struct name *name) {
  pid_t child = fork();
  if (child == 0) {
    static char spare[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = end_quietly, .sa_flags = SA_ONSTACK},
              NULL);
    try_in_time(symbol, name);
    _exit(0);
  }
  if (child > 0)
    waitpid(child, NULL, 0);
}

char *demangle(const char *symbol, bool *is_rust) {
  static struct name *name;
  char *bare = must_have(strdup(symbol)), *made;
  cut_suffix(bare, "@");
  *is_rust = false;
  if (is_mangled(bare)) {
    if (!name)
      name = mmap(NULL, sizeof *name, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must_have(name == MAP_FAILED ? NULL : name);
    name->length = name->is_whole = 0;
    (strlen(bare) > SAFE_SYMBOL_LENGTH ? try_in_child : try_in_time)(bare, name);
    if (name->length &&
        asprintf(&made, "%.*s%s", (int)name->length, name->text, name->is_whole ? "" : "...") > 0) {
      *is_rust = name->is_rust;
      free(bare);
      return made;
    }
  }
  cut_suffix(bare, ".");
  return bare;
}
