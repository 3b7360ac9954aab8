/* speedscope's own format: a profile for each weight and a timeline for each thread, which share
 * one frame for each name. */
#include <stdlib.h>

#include "tools/output/export.h"
#include "tools/util/amounts.h"
#include "tools/util/json.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

struct slice {
  int64_t start_ns, end_ns;
  uint32_t frame, number; /* A run comes after those that it holds, so it has a higher number. */
};

struct track {
  const struct thread *thread;
  struct slice *slices;
  size_t count, capacity;
};

struct writer {
  struct observer observer;
  struct analysis *analysis;
  enum weight weight;
  struct json json;
  struct dict frames, tracks;
  uint64_t left_out;
  int64_t now_ns; /* Of the track that is being written. */
};

static uint32_t frame_of(struct writer *writer, const char *name) {
  return dict_index(dict_get(&writer->frames, name, strlen(name), 1, NULL));
}

static void take_step(struct observer *self, const struct step *step) {
  struct writer *writer = (struct writer *)self;
  if (!step->lasts || writer->weight != WEIGHTS)
    return;
  if (step->category == CATEGORY_ASYNC) {
    writer->left_out++;
    return;
  }
  struct track *track =
      dict_get(&writer->tracks, &step->thread, sizeof(void *), sizeof *track, NULL);
  track->thread = step->thread;
  GROWN(track->slices, track->capacity, track->count) =
      (struct slice){step->start_ns, (int64_t)((uint64_t)step->start_ns + step->duration_ns),
                     frame_of(writer, step->name), (uint32_t)track->count};
  track->count++;
}

static void begin_profile(struct json *json, const char *type, const char *name, const char *unit) {
  json->gap = "\n";
  json_object(json, NULL);
  json_text(json, "type", type);
  json_text(json, "name", name);
  json_text(json, "unit", unit);
}

/* Weighted stacks */

static void put_path(struct writer *writer, const struct flame_node *node) {
  if (node->parent)
    put_path(writer, node->parent);
  json_unsigned(&writer->json, NULL, frame_of(writer, export_node_name(node)));
}

static void put_stacks(struct writer *writer, const struct dict *nodes, enum weight weight) {
  struct json *json = &writer->json;
  begin_profile(json, "sampled", weight_names[weight], export_weight_unit(weight));
  json_array(json, "samples");
  DICT_EACH(const struct flame_node, node, *nodes) {
    if (!node->self[weight])
      continue;
    json_array(json, NULL);
    put_path(writer, node);
    json_end_array(json);
  }
  json_end_array(json);
  uint64_t sum = 0;
  json_array(json, "weights");
  DICT_EACH(const struct flame_node, node, *nodes) {
    sum += node->self[weight];
    if (node->self[weight])
      json_unsigned(json, NULL, node->self[weight]);
  }
  json_end_array(json);
  json_unsigned(json, "startValue", 0);
  json_unsigned(json, "endValue", sum);
  json_end_object(json);
}

/* Returns how many profiles it wrote. speedscope opens the first. */
static int put_weights(struct writer *writer) {
  struct dict nodes = {0};
  bool is_chosen = writer->weight != WEIGHTS;
  flame_build(&nodes, writer->analysis, is_chosen ? 1u << writer->weight : ~0u);
  enum weight first = is_chosen ? writer->weight : export_first_weight(&nodes);
  int count = 0;
  for (int i = 0; i < (is_chosen ? 1 : WEIGHTS); i++) {
    enum weight weight = (first + i) % WEIGHTS;
    bool is_unknown = weight == WEIGHT_LEAKED && leak_sum_is_unknown(writer->analysis);
    if (is_chosen || (export_has_weight(&nodes, weight) && !is_unknown)) {
      put_stacks(writer, &nodes, weight);
      count++;
    }
  }
  if (is_chosen || (!count && !writer->tracks.count))
    export_warn_of_weight(&nodes, writer->analysis, first);
  dict_free(&nodes);
  return count;
}

/* Timelines */

static int outermost_first(const void *left, const void *right) {
  const struct slice *a = left, *b = right;
  return ORDER(a->start_ns, b->start_ns) ?: ORDER(b->end_ns, a->end_ns) ?: ORDER(b->number, a->number);
}

static int64_t since_origin(const struct writer *writer, int64_t time_ns) {
  return (int64_t)((uint64_t)time_ns - (uint64_t)writer->analysis->origin_ns);
}

/* speedscope rejects a file in which time runs backwards. */
static void put_event(struct writer *writer, const char *type, uint32_t frame, int64_t time_ns) {
  writer->now_ns = later_of(writer->now_ns, time_ns);
  json_object(&writer->json, NULL);
  json_text(&writer->json, "type", type);
  json_unsigned(&writer->json, "frame", frame);
  json_signed(&writer->json, "at", since_origin(writer, writer->now_ns));
  json_end_object(&writer->json);
}

/* A call's start is its end less its duration, which may put it just before the last one's end. So
 * a slice is inside another only if its middle is. */
static bool holds(const struct slice *outer, const struct slice *inner) {
  return inner->start_ns < outer->end_ns &&
         inner->start_ns / 2 + inner->end_ns / 2 <= outer->end_ns;
}

static void put_track(struct writer *writer, struct track *track) {
  struct json *json = &writer->json;
  const struct thread *thread = track->thread;
  begin_profile(json, "evented",
                analysis_text(writer->analysis, "%s %lld, thread %s %lld", thread->process->name,
                              (long long)thread->process->pid, thread->name,
                              (long long)thread->tid),
                "nanoseconds");
  qsort(track->slices, track->count, sizeof *track->slices, outermost_first);
  writer->now_ns = track->slices[0].start_ns;
  json_signed(json, "startValue", since_origin(writer, writer->now_ns));
  json_array(json, "events");
  /* The open slices take the place of those that have been written. */
  struct slice *open = track->slices;
  size_t depth = 0;
  for (size_t i = 0; i < track->count; i++) {
    struct slice slice = track->slices[i];
    for (; depth && !holds(&open[depth - 1], &slice); depth--)
      put_event(writer, "C", open[depth - 1].frame, open[depth - 1].end_ns);
    put_event(writer, "O", slice.frame, slice.start_ns);
    open[depth++] = slice;
  }
  while (depth--)
    put_event(writer, "C", open[depth].frame, open[depth].end_ns);
  json_end_array(json);
  json_signed(json, "endValue", since_origin(writer, writer->now_ns));
  json_end_object(json);
}

static void finish(struct observer *self) {
  struct writer *writer = (struct writer *)self;
  struct json *json = &writer->json;
  json_object(json, NULL);
  json_text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
  json_text(json, "exporter", "ctftrace");
  json_array(json, "profiles");
  if (!put_weights(writer) && !writer->tracks.count) /* speedscope needs at least one. */
    put_stacks(writer, &(struct dict){0}, WEIGHT_TIME);
  DICT_EACH(struct track, track, writer->tracks) {
    put_track(writer, track);
    free(track->slices);
  }
  json_end_array(json);
  json_object(json, "shared");
  json_array(json, "frames");
  DICT_EACH(const char, frame, writer->frames) {
    json->gap = "\n";
    json_object(json, NULL);
    json_text(json, "name", dict_key(frame));
    json_end_object(json);
  }
  json_end_array(json);
  json_end_object(json);
  json_end_line(json);
  if (writer->left_out)
    warning("speedscope cannot show runs that do not nest, so it lacks %s; --to chrome has them",
            as_count(writer->left_out, "run", "s").text);
  dict_free(&writer->frames);
  dict_free(&writer->tracks);
  free(writer);
}

void export_speedscope(struct output *out, struct analysis *analysis, enum weight weight) {
  struct writer *writer = must_have(malloc(sizeof *writer));
  *writer = (struct writer){{take_step, .finish = finish}, analysis, weight, .json = {.out = out}};
  analysis_observe(analysis, &writer->observer);
}
