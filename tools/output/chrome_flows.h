/* Puts the points of each flow in the order that Trace Event JSON wants: a start, steps, and a
 * finish. A point is held until the next one comes, or none can. */
#pragma once

#include "tools/analysis/observer.h"

struct flows {
  /* `phase` is "s", "t" or "f". `serial` tells apart flows that use one id in turn. */
  void (*put)(void *context, const struct flow_point *point, const char *phase, uint64_t serial);
  void *context;
  uint64_t count;
  struct map recent, older; /* By id. When `recent` is full, the flows in `older` are finished. */
};

void flows_take(struct flows *flows, const struct flow_point *point);
/* Also frees them. */
void flows_finish(struct flows *flows);
