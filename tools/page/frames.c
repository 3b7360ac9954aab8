/* Bounds the tree of frames, and writes it; see frames.h. */
#include "tools/page/frames.h"

#include <math.h>
#include <stdlib.h>

#include "tools/output/words.h"
#include "tools/util/message.h"

enum { NODES_MAX = 30000, HIDDEN_NAMES_MAX = 10000 };

struct tree {
  const struct dict *nodes;
  uint64_t (*totals)[WEIGHTS];
  uint32_t *numbers; /* From 1, or 0 for a node that is left out. */
};

static const struct flame_node *node_at(const struct tree *tree, size_t index) {
  return tree->nodes->records[index];
}

/* A parent is never lighter than its child and comes before it, so it is kept whenever that is. */
static void choose_nodes(struct tree *tree) {
  size_t count = tree->nodes->count;
  uint64_t all[WEIGHTS] = {0};
  double *shares = must_have(calloc(count + 1, sizeof *shares));
  for (size_t i = count; i--;) {
    const struct flame_node *node = node_at(tree, i);
    uint64_t *above = node->parent ? tree->totals[dict_index(node->parent)] : all;
    for (size_t weight = 0; weight < WEIGHTS; weight++)
      above[weight] += tree->totals[i][weight] += node->self[weight];
  }
  for (size_t i = 0; i < count; i++)
    for (size_t weight = 0; weight < WEIGHTS; weight++)
      shares[i] = fmax(shares[i], (double)tree->totals[i][weight] / (double)(all[weight] ?: 1));
  tree->numbers = number_largest(shares, count, NODES_MAX);
  free(shares);
}

static uint32_t parent_number(const uint32_t *numbers, const struct flame_node *node) {
  return node->parent ? numbers[dict_index(node->parent)] : 0;
}

static bool has_weight(const struct tree *tree, size_t index) {
  static const uint64_t none[WEIGHTS];
  return memcmp(tree->totals[index], none, sizeof none) != 0;
}

/* Each is how far back its parent is, and its name; null for one that stands for others. */
static uint32_t *put_nodes(struct page *page, const struct tree *tree, size_t *count) {
  uint32_t *numbers = must_have(calloc(tree->nodes->count + 1, sizeof *numbers));
  uint32_t *stand_ins = must_have(calloc(NODES_MAX + 1, sizeof *stand_ins));
  *count = 1;
  json_array(&page->json, "nodes");
  DICT_EACH(const struct flame_node, node, *tree->nodes)
    if ((numbers[dict_index(node)] = tree->numbers[dict_index(node)])) {
      json_unsigned(&page->json, NULL, (*count)++ - parent_number(numbers, node));
      put_text(page, NULL, node->name);
    }
  size_t kept = *count;
  DICT_EACH(const struct flame_node, node, *tree->nodes) {
    uint32_t *number = &numbers[dict_index(node)], above = parent_number(numbers, node);
    if (*number || !has_weight(tree, dict_index(node)))
      continue;
    if (above < kept && !stand_ins[above]) {
      json_unsigned(&page->json, NULL, *count - above);
      json_null(&page->json, NULL);
      stand_ins[above] = (*count)++;
    }
    *number = above < kept ? stand_ins[above] : above;
  }
  end_list(page);
  free(stand_ins);
  return numbers;
}

/* Pairs of a function's name and its short form. */
static void put_labels(struct page *page, const struct tree *tree) {
  struct map seen = {0};
  json_array(&page->json, "labels");
  DICT_EACH(const struct flame_node, node, *tree->nodes)
    if (tree->numbers[dict_index(node)] && node->is_function && strpbrk(node->name, "(< ") &&
        !map_put(&seen, (uintptr_t)node->name)->value++) {
      put_text(page, NULL, node->name);
      out_short_name(&page->scratch, node->name);
      put_scratch(page, NULL);
    }
  end_list(page);
  map_free(&seen);
}

/* The weight of the stacks that have a name, and of those that have it only where it is left out.
 */
struct name_sum {
  const char *name;
  uint64_t total, hidden;
};

static bool is_outermost_of_its_name(const struct flame_node *node) {
  for (const struct flame_node *above = node->parent; above; above = above->parent)
    if (above->name == node->name)
      return false;
  return true;
}

/* So that a search can count what the graph does not show. Each is its name, total and hidden. */
static void put_hidden_names(struct page *page, const struct tree *tree, enum weight weight) {
  struct dict sums = {0};
  DICT_EACH(const struct flame_node, node, *tree->nodes) {
    uint64_t total = tree->totals[dict_index(node)][weight];
    if (!total || !is_outermost_of_its_name(node))
      continue;
    struct name_sum *sum = dict_get(&sums, &node->name, sizeof(void *), sizeof *sum, NULL);
    sum->name = node->name;
    sum->total += total;
    sum->hidden += tree->numbers[dict_index(node)] ? 0 : total;
  }
  double *hidden = must_have(calloc(sums.count + 1, sizeof *hidden));
  DICT_EACH(const struct name_sum, sum, sums)
    hidden[dict_index(sum)] = (double)sum->hidden;
  uint32_t *numbers = number_largest(hidden, sums.count, HIDDEN_NAMES_MAX);
  uint64_t unlisted = 0;
  json_object(&page->json, weight_names[weight]);
  json_array(&page->json, "names");
  DICT_EACH(const struct name_sum, sum, sums) {
    unlisted += numbers[dict_index(sum)] ? 0 : sum->hidden;
    if (!numbers[dict_index(sum)])
      continue;
    put_text(page, NULL, sum->name);
    json_unsigned(&page->json, NULL, sum->total);
    json_unsigned(&page->json, NULL, sum->hidden);
  }
  end_list(page);
  json_unsigned(&page->json, "unlisted", unlisted);
  json_end_object(&page->json);
  free(numbers);
  free(hidden);
  dict_free(&sums);
}

uint32_t *put_frames(struct page *page, const struct dict *nodes, size_t *count) {
  struct tree tree = {nodes, .totals = must_have(calloc(nodes->count + 1, sizeof *tree.totals))};
  choose_nodes(&tree);
  page_begin_part(page);
  json_object(&page->json, "frames");
  uint32_t *numbers = put_nodes(page, &tree, count);
  put_labels(page, &tree);
  size_t left_out = 0;
  for (size_t i = 0; i < nodes->count; i++)
    left_out += !tree.numbers[i] && has_weight(&tree, i);
  json_unsigned(&page->json, "leftOut", left_out);
  json_object(&page->json, "hidden");
  for (size_t weight = 0; left_out && weight < WEIGHTS; weight++)
    put_hidden_names(page, &tree, weight);
  json_end_object(&page->json);
  json_end_object(&page->json);
  free(tree.numbers);
  free(tree.totals);
  return numbers;
}
