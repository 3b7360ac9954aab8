/* A C++20 module with events in each sort of function that it can export. */
module;
#include <ctftrace.h>
export module shop;

TRACE_ENUM(size, u8, (small), (large));
TRACE_STRUCT(item, (string, name), (enumeration(size), size));
TRACE_EVENT(shop, sold, (structure(item), item), (string, where));

export void plain() {
  const trace_item item = {"hat", 1};
  TRACE_SCOPE(shop, plain);
  TRACE(shop, sold, &item, "plain");
  TRACE_INSTANT(shop, sized, (enumeration(size), size, 0));
}

#ifndef ONLY_PLAIN
export inline void inlined() {
  TRACE_SCOPE(shop, inlined, (string, where, "inlined"));
  TRACE_LOG(info, shop, "%d %s", 1, "cap");
}

export template <class T> struct till {
  static void count(T value) {
    TRACE_SCOPE(shop, count);
    TRACE_COUNTER(shop, total, value);
  }
};
#endif
