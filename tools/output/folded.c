/* Folded stacks: a line for each, with its frames from the outermost and then its weight. */
#include "tools/output/export.h"
#include "tools/util/message.h"

/* A semicolon would start another frame. */
static void put_name(struct output *out, const char *name) {
  for (size_t length; name[length = strcspn(name, ";")]; name += length + 1) {
    out_safe(out, name, length);
    out_char(out, ':');
  }
  out_safe_text(out, name);
}

static void put_path(struct output *out, const struct flame_node *node) {
  if (node->parent) {
    put_path(out, node->parent);
    out_char(out, ';');
  }
  put_name(out, *node->name ? node->name : "(unnamed)");
}

static bool has_weight(const struct dict *nodes, enum weight weight) {
  DICT_EACH(const struct flame_node, node, *nodes)
    if (node->self[weight])
      return true;
  return false;
}

static enum weight first_weight(const struct dict *nodes) {
  static const enum weight order[] = {WEIGHT_CPU, WEIGHT_ALLOCATIONS, WEIGHT_TIME, WEIGHT_WAIT};
  for (size_t i = 0; i < sizeof order / sizeof *order; i++)
    if (has_weight(nodes, order[i]))
      return order[i];
  return WEIGHT_ALLOCATIONS;
}

void export_folded(struct output *out, struct analysis *analysis, enum weight weight) {
  struct dict nodes = {0};
  flame_build(&nodes, analysis, weight == WEIGHTS ? ~0u : 1u << weight);
  if (weight == WEIGHTS)
    weight = first_weight(&nodes);
  DICT_EACH(const struct flame_node, node, nodes) {
    if (!node->self[weight])
      continue;
    put_path(out, node);
    out_char(out, ' ');
    out_unsigned(out, node->self[weight]);
    out_char(out, '\n');
  }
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
  else if (!has_weight(&nodes, weight))
    warning("nothing in this trace has the weight `%s`; try another --weight",
            weight_names[weight]);
  else if (weight < WEIGHT_WAIT && !memory_has_stacks(&analysis->memory))
    warning("allocations have no stacks; record with --stacks");
  dict_free(&nodes);
}
