/* Loads a plugin by bare name through its RUNPATH, then through $ORIGIN.
 * Both searches depend on which object called dlopen. */
#include "host.h"
#include <dlfcn.h>

#ifdef PLUGIN
void plugin_run(void) {
  mark(50);
}
#else
static void use(const char *name) {
  void *plugin = dlopen(name, RTLD_NOW);
  CHECK(plugin != NULL);
  ((void (*)(void))dlsym(plugin, "plugin_run"))();
  CHECK(dlclose(plugin) == 0);
}

int main(void) {
  use("libdlopen_runpath.so");
  use("$ORIGIN/plugins/libdlopen_runpath.so");
  CHECK(dlopen("libnonexistent.so", RTLD_NOW) == NULL);
  churn();
  CHECK(dlerror() != NULL);
  return report(100);
}
#endif
