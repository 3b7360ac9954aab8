/* Allocates in constructors, exit handlers and destructors, its own and a
 * linked library's, which start before and end after a preloaded library. */
#include "host.h"

__attribute__((constructor)) static void before(void) {
  mark(100);
}
__attribute__((destructor)) static void after(void) {
  mark(100);
}

#ifdef PLUGIN
int plugin_markers(void) {
  return 200;
}
#else
int plugin_markers(void);

static void at_exit(void) {
  mark(100);
}

int main(void) {
  atexit(at_exit);
  mark(100);
  return report(400 + plugin_markers());
}
#endif
