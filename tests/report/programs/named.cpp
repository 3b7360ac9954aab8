// Calls functions with names of many forms, and a plugin's if one is given: once for each line
// read.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifdef PLUGIN
static int inside_plugin() {
  return 1;
}

extern "C" int plug() {
  return inside_plugin();
}
#else
namespace json {
template <class T, int N> struct Parser {
  Parser() {}
  ~Parser() {}
  template <class U> T parse(U (*)(const T &)) const {
    return N;
  }
  bool operator<(const Parser &) {
    return true;
  }
};
} // namespace json

namespace {
int hidden(const long &) {
  return 0;
}
} // namespace

static void nap(int microseconds) {
  if (microseconds)
    usleep(microseconds);
}

int main(int argc, char **argv) {
  void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  do {
    json::Parser<long, 5> parser;
    [&] { parser.parse(hidden); }();
    nap(hidden(parser < parser));
    nap(200000);
    if (plugin)
      reinterpret_cast<int (*)()>(dlsym(plugin, "plug"))();
    puts("done");
    fflush(stdout);
  } while (getchar() != EOF);
}
#endif
