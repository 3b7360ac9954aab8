/* A comparison as a page: the changes as tables, and one flame graph of both sides. */
#include <stdlib.h>

#include "common/base/text.h"
#include "tools/diff/write.h"
#include "tools/page/frames.h"
#include "tools/util/message.h"

enum { CHANGES_MAX = 2000 }; /* Of a section, besides those that fail the gate. */

/* A weight is drawn only if its figure is known on both sides. */
static const struct {
  enum weight weight;
  enum figure_id figure;
} weights[] = {
    {WEIGHT_CPU, CPU_SELF},
    {WEIGHT_BYTES, MEMORY_BYTES},
    {WEIGHT_ALLOCATIONS, MEMORY_ALLOCATIONS},
    {WEIGHT_PEAK, MEMORY_PEAK},
    {WEIGHT_LEAKED, LEAKS_BYTES},
    {WEIGHT_TIME, SCOPES_SELF},
    {WEIGHT_WAIT, LOCKS_WAIT},
};
#define EACH_WEIGHT(each) \
  for (typeof(*weights) *each = weights; each < weights + sizeof weights / sizeof *weights; each++)

/* The frames of both sides, merged by names that hold from one run or build to the next. */
struct merged {
  struct dict nodes, names;
  unsigned weights; /* A bit for each that is drawn. */
  struct dict own[SIDES];
  struct flame_node **places[SIDES]; /* For each of a side's own nodes. */
};

static unsigned drawn_weights(const struct diff *diff) {
  const struct side *sides = diff->sides;
  bool stacks_differ =
      sides[OLD].analysis->memory.has_stacks != sides[NEW].analysis->memory.has_stacks;
  unsigned drawn = 0;
  EACH_WEIGHT(each)
  if (diff->compared & 1u << each->figure && !sides[OLD].doubts[each->figure].why &&
      !sides[NEW].doubts[each->figure].why && !(stacks_differ && each->weight <= WEIGHT_WAIT))
    drawn |= 1u << each->weight;
  return drawn;
}

static const char *merged_name(const struct diff *diff, int side, const struct flame_node *node) {
  struct analysis *analysis = diff->sides[side].analysis;
  if (node->is_program && !diff->rows.by_program)
    return "(the program)";
  const char *address = node->is_function ? NULL : strstr(node->name, " 0x"); /* Of a lock. */
  return address
             ? analysis_text(analysis, "%.*s (unnamed)", (int)(address - node->name), node->name)
             : lasting_function_name(analysis, node->name);
}

static struct flame_node *place_under(struct merged *merged, struct flame_node *parent,
                                      const char *name, bool is_function) {
  name = dict_string(&merged->names, name);
  /* How many frames with no name follow one another differs between builds. */
  if (parent && parent->name == name && starts_with(name, "(unnamed"))
    return parent;
  const void *key[] = {parent, name};
  struct flame_node *place = dict_get(&merged->nodes, key, sizeof key, sizeof *place, NULL);
  place->parent = parent;
  place->name = name;
  place->is_function = is_function;
  return place;
}

static void merge_side(struct merged *merged, const struct diff *diff, int side) {
  struct dict *own = &merged->own[side];
  flame_build(own, diff->sides[side].analysis, merged->weights);
  struct flame_node **places = merged->places[side] =
      must_have(calloc(own->count + 1, sizeof(void *)));
  DICT_EACH(const struct flame_node, node, *own) {
    struct flame_node *parent = node->parent ? places[dict_index(node->parent)] : NULL;
    struct flame_node *place =
        place_under(merged, parent, merged_name(diff, side, node), node->is_function);
    for (size_t weight = 0; weight < WEIGHTS; weight++)
      place->self[weight] += merged->weights & 1u << weight ? node->self[weight] : 0;
    places[dict_index(node)] = place;
  }
}

/* Pairs of a node's number and its own weight. */
static void put_selves(struct page *page, const struct merged *merged, int side, enum weight weight,
                       const uint32_t *numbers, size_t count) {
  uint64_t *selves = must_have(calloc(count, sizeof *selves));
  DICT_EACH(const struct flame_node, node, merged->own[side])
    selves[numbers[dict_index(merged->places[side][dict_index(node)])]] += node->self[weight];
  json_array(&page->json, "selves");
  for (size_t number = 0; number < count; number++)
    if (selves[number]) {
      json_unsigned(&page->json, NULL, number);
      json_unsigned(&page->json, NULL, selves[number]);
    }
  end_list(page);
  free(selves);
}

static void put_flames(struct page *page, const struct diff *diff) {
  struct json *json = &page->json;
  struct merged merged = {.weights = drawn_weights(diff)};
  for (int side = 0; side < SIDES; side++)
    merge_side(&merged, diff, side);
  size_t count;
  uint32_t *numbers = put_frames(page, &merged.nodes, &count);
  json_unsigned(json, "standardErrors", STANDARD_ERRORS);
  json_unsigned(json, "leastSamples", LEAST_SAMPLES);
  json_object(json, "weights");
  EACH_WEIGHT(each) {
    if (!(merged.weights & 1u << each->weight))
      continue;
    json_object(json, weight_names[each->weight]);
    json_unsigned(json, "least", diff->options.least[figure_column(each->figure)->type]);
    for (int side = 0; side < SIDES; side++) {
      json_object(json, side_names[side]);
      json_real(json, "sample", side_sample_weight(&diff->sides[side], each->figure));
      put_selves(page, &merged, side, each->weight, numbers, count);
      json_end_object(json);
    }
    json_end_object(json);
  }
  json_end_object(json);
  free(numbers);
  for (int side = 0; side < SIDES; side++) {
    free(merged.places[side]);
    dict_free(&merged.own[side]);
  }
  dict_free(&merged.nodes);
  dict_free(&merged.names);
}

/* [old, new, noise, whether it fails the gate, type, figure, program or kind, name] */
static void put_change(struct page *page, const char *key, const struct change *change) {
  struct json *json = &page->json;
  const struct row *row = change->row;
  json_array(json, key);
  for (int side = 0; side < SIDES; side++)
    json_unsigned(json, NULL, row->values[side][change->figure]);
  json_unsigned(json, NULL, change->noise);
  json_bool(json, NULL, change->is_over);
  json_text(json, NULL, cell_type_names[figure_column(change->figure)->type]);
  put_text(page, NULL, figure_column(change->figure)->key);
  put_text(page, NULL, row->program ?: row->kind);
  put_text(page, NULL, row->name);
  json_end_array(json);
}

static void put_section(struct page *page, const struct diff *diff, enum section_id id) {
  size_t seen = 0, over = 0;
  page_begin_part(page);
  json_object(&page->json, NULL);
  json_text(&page->json, "name", sections[id].name);
  json_text(&page->json, "title", sections[id].title);
  json_array(&page->json, "changes");
  for (size_t i = 0; i < diff->change_count; i++) {
    const struct change *change = &diff->changes[i];
    if (change->row->section == id &&
        (seen++ < CHANGES_MAX || (change->is_over && over++ < CHANGES_MAX)))
      put_change(page, NULL, change);
  }
  end_list(page);
  json_unsigned(&page->json, "total", seen);
  json_end_object(&page->json);
}

void diff_write_page(struct output *out, const struct diff *diff) {
  struct page page;
  page_open(&page);
  json_object(&page.json, "diff");
  diff_json_sides(&page.json, diff);
  diff_json_verdict(&page.json, diff);
  json_real(&page.json, "limit", diff->options.limit);
  json_unsigned(&page.json, "changes", diff->change_count);
  json_unsigned(&page.json, "over", diff->over_count);
  json_bool(&page.json, "compared", diff->compared);
  json_object(&page.json, "unsure");
  for (int id = 0; id < FIGURES; id++)
    if (diff->unsure[id].row)
      put_change(&page, figures[id].name, &diff->unsure[id]);
  json_end_object(&page.json);
  json_end_object(&page.json);
  bool is_written[SECTIONS] = {0};
  json_array(&page.json, "sections");
  for (size_t i = 0; i < diff->change_count; i++) {
    enum section_id id = diff->changes[i].row->section;
    if (!is_written[id])
      put_section(&page, diff, id);
    is_written[id] = true;
  }
  end_list(&page);
  put_flames(&page, diff);
  page_close(&page, out);
}
