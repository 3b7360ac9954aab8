/* Chains flow points by their ids; see chrome_flows.h. */
#include "tools/output/chrome_flows.h"

#include <stdlib.h>

#include "tools/util/message.h"

enum { RECENT_MAX = 1 << 17 };

struct flow {
  struct flow_point last;
  uint64_t serial;
  const struct scope *first_scope; /* If an async run began it. */
  bool has_mark;                   /* Without a TRACE_FLOW, async runs make no flow. */
  bool has_started, has_ended;
};

static void finish(struct flows *flows, struct flow *flow) {
  if (flow->has_started)
    flows->put(flows->context, &flow->last, "f", flow->serial);
  free(flow);
}

static void age(struct flows *flows) {
  for (size_t i = 0; i < flows->older.size; i++)
    if (flows->older.entries[i].key)
      finish(flows, flows->older.entries[i].pointer);
  map_free(&flows->older);
  flows->older = flows->recent;
  flows->recent = (struct map){0};
}

static struct flow *take_out(struct map *map, uint64_t key) {
  struct map_entry *entry = map_find(map, key);
  struct flow *flow = entry ? entry->pointer : NULL;
  if (entry)
    map_remove(map, entry);
  return flow;
}

void flows_take(struct flows *flows, const struct flow_point *point) {
  uint64_t key = point->id ?: 0x9e3779b97f4a7c15; /* A map has no key 0. */
  struct flow *flow = take_out(&flows->recent, key) ?: take_out(&flows->older, key);
  bool is_first_scope = flow && point->scope && point->scope == flow->first_scope;
  /* The id is in use for something new, or never had a mark. */
  if (is_first_scope && (point->side == SIDE_BEGIN ? flow->has_ended : !flow->has_mark)) {
    finish(flows, flow);
    flow = NULL;
  }
  if (!flow && point->side == SIDE_END)
    return;
  if (!flow) {
    flow = must_have(malloc(sizeof *flow));
    *flow = (struct flow){*point, ++flows->count, point->scope, .has_mark = !point->side};
  } else if (flow->has_mark || !point->side) {
    flows->put(flows->context, &flow->last, flow->has_started ? "t" : "s", flow->serial);
    flow->last = *point;
    flow->has_mark = flow->has_started = true;
    flow->has_ended |= is_first_scope && point->side == SIDE_END;
  }
  if (flows->recent.count == RECENT_MAX)
    age(flows);
  map_put(&flows->recent, key)->pointer = flow;
}

void flows_finish(struct flows *flows) {
  age(flows);
  age(flows);
}
