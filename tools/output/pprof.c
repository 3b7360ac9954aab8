/* pprof's profile.proto, in gzip: a sample for each stack, with names and lines filled in. */
#include "tools/output/export.h"
#include "tools/pack/compress.h"

/* The numbers of the fields, by message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME_NANOS = 9, DURATION_NANOS, DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { ID = 1 };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
enum { ONLY_MAPPING = 1 };

/* The names are those of Go's profiles, where it has the figure. */
static const char *const type_names[WEIGHTS] = {
    [WEIGHT_ALLOCATIONS] = "alloc_objects",
    [WEIGHT_BYTES] = "alloc_space",
    [WEIGHT_PEAK] = "peak_space",
    [WEIGHT_LEAKED] = "inuse_space",
    [WEIGHT_WAIT] = "delay",
    [WEIGHT_IDLE] = "idle",
    [WEIGHT_TIME] = "time",
    [WEIGHT_CPU] = "cpu",
    [WEIGHT_WALL] = "wall",
};

struct writer {
  struct output profile, sample, entry, line; /* In memory: each is a message being made. */
  struct dict strings, functions, locations;
  unsigned weights;
};

static void put_varint(struct output *out, uint64_t value) {
  for (; value > 0x7f; value >>= 7)
    out_char(out, (char)(value | 0x80));
  out_char(out, (char)value);
}

static void put_number(struct output *out, unsigned field, uint64_t value) {
  put_varint(out, field << 3);
  put_varint(out, value);
}

static void put_bytes(struct output *out, unsigned field, const char *bytes, size_t size) {
  enum { WITH_LENGTH = 2 };
  put_varint(out, field << 3 | WITH_LENGTH);
  put_varint(out, size);
  out_bytes(out, bytes, size);
}

/* Leaves `message` empty, for the next one. */
static void put_message(struct output *out, unsigned field, struct output *message) {
  put_bytes(out, field, message->buffer, out_length(message));
  out_clear(message);
}

/* Strings must be UTF-8, and pprof prints them as they are. */
static uint64_t string_of(struct writer *writer, const char *text) {
  bool fresh;
  const void *record = dict_get(&writer->strings, text, strlen(text), 1, &fresh);
  if (fresh) {
    out_safe_text(&writer->line, text);
    put_message(&writer->profile, STRING, &writer->line);
  }
  return dict_index(record);
}

static uint64_t function_of(struct writer *writer, const struct flame_node *node) {
  const uint64_t key[] = {string_of(writer, export_node_name(node)),
                          string_of(writer, node->file ?: "")};
  bool fresh;
  uint64_t id = dict_index(dict_get(&writer->functions, key, sizeof key, 1, &fresh)) + 1;
  if (fresh) {
    put_number(&writer->entry, ID, id);
    put_number(&writer->entry, FUNCTION_NAME, key[0]);
    put_number(&writer->entry, FUNCTION_FILE, key[1]);
    put_message(&writer->profile, FUNCTION, &writer->entry);
  }
  return id;
}

static uint64_t location_of(struct writer *writer, const struct flame_node *node) {
  const uint64_t key[] = {function_of(writer, node), node->line};
  bool fresh;
  uint64_t id = dict_index(dict_get(&writer->locations, key, sizeof key, 1, &fresh)) + 1;
  if (fresh) {
    put_number(&writer->entry, ID, id);
    put_number(&writer->entry, LOCATION_MAPPING, ONLY_MAPPING);
    put_number(&writer->line, LINE_FUNCTION, key[0]);
    put_number(&writer->line, LINE_NUMBER, key[1]);
    put_message(&writer->entry, LOCATION_LINE, &writer->line);
    put_message(&writer->profile, LOCATION, &writer->entry);
  }
  return id;
}

static void put_sample(struct writer *writer, const struct flame_node *leaf) {
  bool weighs = false;
  for (int weight = 0; weight < WEIGHTS; weight++)
    weighs |= writer->weights & 1u << weight && leaf->self[weight];
  if (!weighs)
    return;
  for (const struct flame_node *node = leaf; node; node = node->parent)
    put_number(&writer->sample, SAMPLE_LOCATION, location_of(writer, node));
  for (int weight = 0; weight < WEIGHTS; weight++)
    if (writer->weights & 1u << weight)
      put_number(&writer->sample, SAMPLE_VALUE, leaf->self[weight]);
  put_message(&writer->profile, SAMPLE, &writer->sample);
}

static void put_head(struct writer *writer, const struct analysis *analysis, enum weight chosen) {
  string_of(writer, "");
  for (int weight = 0; weight < WEIGHTS; weight++) {
    if (!(writer->weights & 1u << weight))
      continue;
    const char *unit = weight == WEIGHT_ALLOCATIONS ? "count" : export_weight_unit(weight);
    put_number(&writer->entry, TYPE_NAME, string_of(writer, type_names[weight]));
    put_number(&writer->entry, TYPE_UNIT, string_of(writer, unit));
    put_message(&writer->profile, SAMPLE_TYPE, &writer->entry);
  }
  put_number(&writer->profile, DEFAULT_SAMPLE_TYPE, string_of(writer, type_names[chosen]));
  put_number(&writer->profile, TIME_NANOS, analysis->begin_ns);
  put_number(&writer->profile, DURATION_NANOS, analysis->end_ns - analysis->begin_ns);
  /* This tells pprof not to look for binaries. */
  put_number(&writer->entry, ID, ONLY_MAPPING);
  for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
    put_number(&writer->entry, field, true);
  put_message(&writer->profile, MAPPING, &writer->entry);
}

/* A heap profile has all figures of the heap that are known. */
static unsigned weights_with(const struct analysis *analysis, enum weight weight) {
  if (weight >= WEIGHT_WAIT)
    return 1u << weight;
  return 1u << weight | 1u << WEIGHT_ALLOCATIONS | 1u << WEIGHT_BYTES |
         !analysis->covered.lacks_peak << WEIGHT_PEAK |
         !leak_sum_is_unknown(analysis) << WEIGHT_LEAKED;
}

/* pprof also reads a plain profile, which is what a build without zlib writes. */
static void put_compressed(struct output *out, const char *bytes, size_t size) {
  struct compressor *gzip = compressor_open(COMPRESSION_GZIP, 0);
  size_t packed_size;
  const uint8_t *packed =
      size <= EXPANDED_MAX ? compressor_run(gzip, bytes, size, &packed_size) : NULL;
  if (packed)
    out_bytes(out, packed, packed_size);
  else
    out_bytes(out, bytes, size);
  compressor_close(gzip);
}

void export_pprof(struct output *out, struct analysis *analysis, enum weight weight) {
  struct dict nodes = {0};
  flame_build_by_line(&nodes, analysis, weight == WEIGHTS ? ~0u : 1u << weight);
  if (weight == WEIGHTS)
    weight = export_first_weight(&nodes);
  struct writer writer = {.weights = weights_with(analysis, weight)};
  struct output *messages[] = {&writer.profile, &writer.sample, &writer.entry, &writer.line, NULL};
  for (struct output **message = messages; *message; message++)
    out_open_memory(*message);
  put_head(&writer, analysis, weight);
  DICT_EACH(const struct flame_node, node, nodes)
    put_sample(&writer, node);
  put_compressed(out, writer.profile.buffer, out_length(&writer.profile));
  export_warn_of_weight(&nodes, analysis, weight);
  for (struct output **message = messages; *message; message++)
    out_close(*message);
  dict_free(&writer.strings);
  dict_free(&writer.functions);
  dict_free(&writer.locations);
  dict_free(&nodes);
}
