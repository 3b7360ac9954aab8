/* What the exports of weighted stacks share: the choice of a weight, and its warnings. */
#include "tools/output/export.h"
#include "tools/util/message.h"

bool export_has_weight(const struct dict *nodes, enum weight weight) {
  DICT_EACH(const struct flame_node, node, *nodes)
    if (node->self[weight])
      return true;
  return false;
}

enum weight export_first_weight(const struct dict *nodes) {
  static const enum weight order[] = {WEIGHT_CPU, WEIGHT_ALLOCATIONS, WEIGHT_TIME, WEIGHT_WAIT};
  for (size_t i = 0; i < sizeof order / sizeof *order; i++)
    if (export_has_weight(nodes, order[i]))
      return order[i];
  return WEIGHT_ALLOCATIONS;
}

void export_warn_of_weight(const struct dict *nodes, const struct analysis *analysis,
                           enum weight weight) {
  if (analysis->covered.whole_since_ns > analysis->begin_ns)
    warning("the trace has gaps, so weights are too low; `ctftrace report` says what it covers");
  DICT_EACH(const struct scope, scope, analysis->scopes)
    if (weight == WEIGHT_TIME && scope->shares_time) {
      warning("scopes with no self time, such as %s, are left out: runs overlap or move between "
              "threads",
              scope->name);
      break;
    }
  if (weight == WEIGHT_PEAK && analysis->covered.lacks_peak)
    warning("the heap's peak is not known, as allocations or frees may be missing");
  else if ((weight == WEIGHT_CPU || weight == WEIGHT_WALL) && !analysis->has_sampling)
    warning("the weight `%s` needs samples; record with --cpu", weight_names[weight]);
  else if (!export_has_weight(nodes, weight))
    warning("nothing in this trace has the weight `%s`; try another --weight",
            weight_names[weight]);
  else if (weight < WEIGHT_WAIT && !analysis->memory.has_stacks)
    warning("allocations have no stacks; record with --stacks");
}
