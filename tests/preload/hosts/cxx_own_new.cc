/* Replaces operator new with one whose blocks free() would refuse. The other forms must use it,
 * and so must libstdc++. Built a second time, all of this is a plugin of a program without C++. */
#include "host.h"
#include <dlfcn.h>

#if defined(PLUGIN) || !defined(LOADS_PLUGIN)
#include <new>
#include <string>

static int live;

void *operator new(size_t size) {
  live++;
  return static_cast<char *>(marker_malloc(size + 16)) + 16;
}

void operator delete(void *block) noexcept {
  live--;
  marker_free(static_cast<char *>(block) - 16);
}

void operator delete(void *block, size_t) noexcept {
  operator delete(block);
}

extern "C" void exercise() {
  int before = live;
  char *volatile array = new char[10];
  int *volatile number = new (std::nothrow) int;
  std::string *volatile text = new std::string;
  text->append(100, 'x');
  CHECK(live == before + 4);
  delete text;
  delete number;
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): a failed check ends the process.
  delete[] array;
  CHECK(live == before);
  mark(100);
}
#endif

#ifndef PLUGIN
int main(int, [[maybe_unused]] char **argv) {
#ifdef LOADS_PLUGIN
  void *plugin = dlopen(plugin_path(argv[0], "libcxx_plugin_new.so"), RTLD_NOW);
  CHECK(plugin != nullptr);
  auto exercise = reinterpret_cast<void (*)()>(dlsym(plugin, "exercise"));
#endif
  exercise();
  return report(100);
}
#endif
