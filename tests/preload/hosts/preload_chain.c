/* Runs itself with one more preloaded library, which wraps malloc and open by way of dlsym. */
#include "host.h"
#include <dlfcn.h>

#ifdef PLUGIN
int seen_markers;

void *malloc(size_t size) {
  static void *(*next)(size_t);
  next = next ? next : dlsym(RTLD_NEXT, "malloc");
  seen_markers += size == MARKER_SIZE;
  return next(size);
}

int access(const char *path, int mode) {
  int (*next)(const char *, int) = dlsym(RTLD_NEXT, "access");
  return strcmp(path, "/made-up") ? next(path, mode) : 0;
}
#else
static void run_with(char *self, const char *first, const char *second) {
  pid_t pid = fork();
  if (pid == 0) {
    char list[8500];
    snprintf(list, sizeof list, "%s %s", first, second);
    setenv("LD_PRELOAD", list, 1);
    execl(self, self, "child", (char *)NULL);
    _exit(1);
  }
  reap(pid);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    mark(100);
    const int *seen = dlsym(RTLD_DEFAULT, "seen_markers");
    CHECK(seen && *seen == 100 && access("/made-up", F_OK) == 0 && access("/", F_OK) == 0);
    return 0;
  }
  const char *plugin = plugin_path(argv[0], "libpreload_chain.so"), *list = getenv("LD_PRELOAD");
  run_with(argv[0], plugin, list ? list : "");
  run_with(argv[0], list ? list : "", plugin);
  run_with(argv[0], plugin, "");
  return report(300);
}
#endif
