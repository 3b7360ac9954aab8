/* Folded stacks: a line for each, with its frames from the outermost and then its weight. */
#include "tools/output/export.h"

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
  put_name(out, export_node_name(node));
}

void export_folded(struct output *out, struct analysis *analysis, enum weight weight) {
  struct dict nodes = {0};
  flame_build(&nodes, analysis, weight == WEIGHTS ? ~0u : 1u << weight);
  if (weight == WEIGHTS)
    weight = export_first_weight(&nodes);
  DICT_EACH(const struct flame_node, node, nodes) {
    if (!node->self[weight])
      continue;
    put_path(out, node);
    out_char(out, ' ');
    out_unsigned(out, node->self[weight]);
    out_char(out, '\n');
  }
  export_warn_of_weight(&nodes, analysis, weight);
  dict_free(&nodes);
}
