/* Loads a plugin with RTLD_DEEPBIND and frees a block that it allocated.
 * The plugin binds straight to libc, past any preloaded library. */
#include "host.h"
#include <dlfcn.h>

#ifdef PLUGIN
void *plugin_run(void) {
  mark(50);
  return marker_malloc(100);
}
#else
int main(int argc, char **argv) {
  CHECK(argc == 1);
  mark(50);
  void *plugin = dlopen(plugin_path(argv[0], "libdlopen_deepbind.so"), RTLD_NOW | RTLD_DEEPBIND);
  CHECK(plugin != NULL);
  free(((void *(*)(void))dlsym(plugin, "plugin_run"))());
  return report(100);
}
#endif
