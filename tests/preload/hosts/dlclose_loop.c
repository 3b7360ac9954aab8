/* Loads and unloads a plugin 200 times while another thread allocates.
 * The plugin allocates in its constructor and has thread-local data. */
#include "host.h"
#include <dlfcn.h>
#include <stdatomic.h>

#ifdef PLUGIN
static __thread int calls;
__attribute__((constructor)) static void load(void) {
  mark(1);
}
__attribute__((destructor)) static void unload(void) {
  mark(1);
}
int plugin_run(void) {
  return ++calls;
}
#else
static atomic_int stop;

static void *allocate(void *arg) {
  while (!stop) {
    churn();
    usleep(50);
  }
  return arg;
}

int main(int argc, char **argv) {
  CHECK(argc == 1);
  const char *path = plugin_path(argv[0], "libdlclose_loop.so");
  pthread_t t = start(allocate, NULL);
  for (int i = 0; i < 200; i++) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin != NULL);
    CHECK(((int (*)(void))dlsym(plugin, "plugin_run"))() == 1);
    CHECK(dlclose(plugin) == 0);
  }
  stop = 1;
  join(t);
  return report(400);
}
#endif
