/* Loads, calls and unloads a plugin twice, and fails if it stays loaded. With a second argument, it
 * says "loaded" and waits for its input to end before each unloading. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 0; i < 2; i++) {
    void *plugin = dlopen(argv[1], RTLD_NOW);
    if (!plugin)
      return 1;
    ((void (*)(void))dlsym(plugin, "from_other_file"))();
    if (argc > 2 && (puts("loaded") < 0 || fflush(stdout) || getchar() != EOF))
      return 2;
    dlclose(plugin);
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD))
      return 3;
  }
  return 0;
}
