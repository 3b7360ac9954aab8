/* A second user of cxx.h: part of a program, or a plugin. */
#include "cxx.h"

void from_other_file() {
  app::in_inline("other");
  app::box<int>{2}.count();
}
