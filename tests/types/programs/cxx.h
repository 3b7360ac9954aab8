/* Events in inline functions and templates, which each file that includes this compiles anew. */
#ifndef CXX_H
#define CXX_H

#include <string>

#include <ctftrace.h>

namespace app {

TRACE_EVENT(cxx, declared, (string, from));

inline void in_inline(const std::string &from) {
  TRACE(cxx, declared, from);
  TRACE_INSTANT(cxx, in_inline, (string, from, from + "!"));
}

template <class T> struct box {
  T value;
  void count() const {
    TRACE_SCOPE(cxx, count);
    TRACE_COUNTER(cxx, boxed, value);
  }
};

} // namespace app

extern "C" void from_other_file();

#endif
