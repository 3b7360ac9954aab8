/* A program without C++ loads a plugin that replaces operator new, for its own scope alone. */
#define LOADS_PLUGIN
#include "cxx_own_new.cc" // NOLINT(bugprone-suspicious-include)
