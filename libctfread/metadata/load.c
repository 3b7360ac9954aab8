/* Takes the text out of a metadata file, tells the version, and calls its front end. */
#include "libctfread/metadata/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libctfread/decode/runs.h"
#include "libctfread/json/parser.h"
#include "libctfread/tsdl/parser.h"

/* Offsets in the header of a metadata packet. CTF 1.6 has the first 24 or 32 bytes of it. */
enum { AT_UUID = 4, AT_CONTENT_SIZE = 24, AT_PACKET_SIZE = 28, AT_SCHEMES = 32, AT_VERSION = 35 };
enum { AT_HEADER_SIZE = 40, BARE_HEADER_1_6 = 24, HEADER_1_6 = 32, HEADER_1_8 = 37, HEADER_2 = 44 };

struct metadata {
  struct builder *builder;
  const uint8_t *bytes;
  size_t size;
  bool in_packets, big_endian;
  char *text;
  size_t length;
};

static uint32_t word_at(const struct metadata *m, size_t at) {
  uint32_t word;
  memcpy(&word, m->bytes + at, sizeof word);
  return m->big_endian ? be32toh(word) : le32toh(word);
}

static bool starts_with_magic(struct metadata *m, uint32_t magic) {
  for (int big_endian = 0; big_endian < 2 && m->size >= 4; big_endian++) {
    m->big_endian = big_endian;
    if (word_at(m, 0) == magic)
      return true;
  }
  m->big_endian = false;
  return false;
}

static _Noreturn void refuse_packet(struct metadata *m, size_t at, const char *cause) {
  build_fail(m->builder, "offset %zu: the metadata packet %s", at, cause);
}

/* Checks the part that CTF 1.8 added, and returns the size of the whole header. */
static size_t check_header(struct metadata *m, size_t at) {
  const uint8_t *header = m->bytes + at;
  if (m->size - at < HEADER_1_8)
    refuse_packet(m, at, "is cut off in its header");
  bool is_2 = header[AT_VERSION] == 2 && header[AT_VERSION + 1] == 0;
  if (!is_2 && (header[AT_VERSION] != 1 || header[AT_VERSION + 1] != 8))
    refuse_packet(m, at, "is of a version other than 1.8 and 2.0");
  if (memcmp(header + AT_VERSION, m->bytes + AT_VERSION, 2) != 0)
    refuse_packet(m, at, "is of another version than the first one");
  if (header[AT_SCHEMES] || header[AT_SCHEMES + 1] || header[AT_SCHEMES + 2])
    refuse_packet(m, at, "is compressed, encrypted or checksummed, which is not supported");
  if (!is_2)
    return HEADER_1_8;
  if (m->size - at < HEADER_2 || word_at(m, at + AT_HEADER_SIZE) != 8 * HEADER_2)
    refuse_packet(m, at, "does not have a header of 44 bytes");
  m->builder->model->version = CTF_2;
  return HEADER_2;
}

static void check_start(struct metadata *m, size_t at, size_t least) {
  if (m->size - at < least)
    refuse_packet(m, at, "is cut off in its header");
  if (word_at(m, at) != word_at(m, 0))
    refuse_packet(m, at, "has a wrong magic number");
  if (memcmp(m->bytes + at + AT_UUID, m->bytes + AT_UUID, 16) != 0)
    refuse_packet(m, at, "has another UUID than the first one");
}

static void add_text(struct metadata *m, size_t from, size_t to) {
  bool skips_nuls = m->builder->model->version == CTF_1_6;
  for (size_t i = from; i < to; i++)
    if (m->bytes[i] || !skips_nuls)
      m->text[m->length++] = (char)m->bytes[i];
}

/* Adds one packet's text, and returns the packet's size. */
static size_t take_packet(struct metadata *m, size_t at) {
  bool proposal = m->builder->model->version == CTF_1_6;
  check_start(m, at, HEADER_1_6);
  size_t header = proposal ? HEADER_1_6 : check_header(m, at), unit = proposal ? 1 : 8;
  size_t content = word_at(m, at + AT_CONTENT_SIZE), packet = word_at(m, at + AT_PACKET_SIZE);
  if (content % unit || packet % unit || content > packet || content / unit < header)
    refuse_packet(m, at, "has impossible sizes");
  if (content / unit > m->size - at)
    refuse_packet(m, at, "is cut off");
  add_text(m, at + header, at + content / unit);
  return packet / unit;
}

/* Section 7 of the proposal gives a packet no sizes: its strings follow the stream id. Read as
 * sizes, they are beyond the file, and beyond what a packet that was cut off would have. */
static bool has_bare_packets(const struct metadata *m) {
  return m->builder->model->version == CTF_1_6 && m->size >= HEADER_1_6 &&
         word_at(m, AT_CONTENT_SIZE) > m->size &&
         (word_at(m, AT_CONTENT_SIZE) | word_at(m, AT_PACKET_SIZE)) >> 24;
}

/* Such a packet ends at the next magic number, whose bytes no text in UTF-8 has. */
static size_t take_bare_packet(struct metadata *m, size_t at) {
  check_start(m, at, BARE_HEADER_1_6);
  size_t start = at + BARE_HEADER_1_6;
  const uint8_t *next = memmem(m->bytes + start, m->size - start, m->bytes, AT_UUID);
  size_t end = next ? (size_t)(next - m->bytes) : m->size;
  add_text(m, start, end);
  return end - at;
}

/* Editors and version control add a last newline even to this file. */
static bool only_blanks_from(const struct metadata *m, size_t at) {
  while (at < m->size && (m->bytes[at] == '\n' || m->bytes[at] == '\r'))
    at++;
  return at >= m->size;
}

static void take_text(struct metadata *m) {
  if (starts_with_magic(m, CTF_MAGIC))
    m->builder->model->version = CTF_1_6;
  else if (!starts_with_magic(m, CTF_METADATA_MAGIC)) {
    m->length = m->size;
    memcpy(m->text, m->bytes, m->size);
    return;
  }
  m->in_packets = true;
  for (size_t at = 0; !only_blanks_from(m, at);)
    at += has_bare_packets(m) ? take_bare_packet(m, at) : take_packet(m, at);
}

static void tell_version(struct metadata *m) {
  struct model *model = m->builder->model;
  const char *first = m->text + strspn(m->text, " \t\r\n");
  if (*first == '\x1e')
    model->version = CTF_2;
  else if (*first == '{' || *first == '[')
    build_fail(m->builder, "line 1: a CTF 2 fragment must start with the byte 0x1e");
  else if (!strncmp(first, "/* CTF 1.8", 10) && (first[10] < '0' || first[10] > '9'))
    return;
  else if (!strncmp(first, "/* CTF 1.6", 10) || strstr(first, "header_type_ext"))
    model->version = CTF_1_6;
  else if (!m->in_packets)
    build_flaw(m->builder, "line 1: the text does not start with `/* CTF 1.8 */`");
}

static void check_against_packets(struct metadata *m) {
  struct model *model = m->builder->model;
  m->builder->line = 0;
  if (model->version == CTF_1_8 && model->big_endian != m->big_endian)
    build_flaw(m->builder, "offset 0: the metadata packet is not in the trace's byte order");
  if (model->has_uuid && memcmp(model->uuid, m->bytes + AT_UUID, 16) != 0)
    build_flaw(m->builder, "offset 0: the metadata packet does not have the trace's UUID");
}

static void build(struct builder *builder, const uint8_t *bytes, size_t size) {
  if (!size)
    build_fail(builder, "the file is empty");
  struct metadata m = {.builder = builder, .bytes = bytes, .size = size};
  m.text = build_scratch(builder, size + 1);
  take_text(&m);
  if (!strncmp(m.text, "\xff\xfe", 2) || !strncmp(m.text, "\xfe\xff", 2))
    build_fail(builder, "the text is in UTF-16; save it as UTF-8");
  if (!strncmp(m.text, "\xef\xbb\xbf", 3)) {
    m.text += 3;
    m.length -= 3;
  }
  if (builder->model->version == CTF_1_8)
    tell_version(&m);
  builder->model->big_endian = m.big_endian;
  (builder->model->version == CTF_2 ? parse_fragments : parse_tsdl)(builder, m.text, m.length);
  if (m.in_packets)
    check_against_packets(&m);
  compile_plans(builder);
  compile_runs(builder);
}

static bool try_to_build(struct builder *builder, const uint8_t *bytes, size_t size) {
  if (setjmp(builder->escape))
    return false;
  build(builder, bytes, size);
  return true;
}

struct model *model_load(const uint8_t *bytes, size_t size, char fault[FAULT_SIZE]) {
  struct model *model = calloc(1, sizeof *model);
  if (!model) {
    snprintf(fault, FAULT_SIZE, "out of memory");
    return NULL;
  }
  model->version = CTF_1_8;
  struct builder builder = {.model = model,
                            .env_end = &model->env,
                            .clocks_end = &model->clocks,
                            .streams_end = &model->streams};
  bool built = try_to_build(&builder, bytes, size);
  if (builder.release)
    builder.release(builder.held);
  names_free(&builder.names);
  pool_free(&builder.scratch);
  if (built)
    return model;
  memcpy(fault, builder.fault, FAULT_SIZE);
  model_free(model);
  return NULL;
}

/* The end of the last packet that lies whole within `size` bytes, and is not filled up with zeros.
 */
static size_t whole_packets(const uint8_t *bytes, size_t size) {
  struct metadata m = {.bytes = bytes, .size = size};
  size_t at = 0;
  bool in_packets = starts_with_magic(&m, CTF_METADATA_MAGIC);
  while (in_packets && size - at >= HEADER_1_8 && word_at(&m, at) == CTF_METADATA_MAGIC) {
    size_t content = word_at(&m, at + AT_CONTENT_SIZE) / 8;
    size_t packet = word_at(&m, at + AT_PACKET_SIZE) / 8;
    if (content < HEADER_1_8 || content > packet || packet > size - at || !bytes[at + content - 1])
      break;
    at += packet;
  }
  return at;
}

struct model *model_load_whole_part(const uint8_t *bytes, size_t *size) {
  enum { MOST_STEPS_BACK = 16 }; /* A declaration may begin some packets before the cut. */
  char fault[FAULT_SIZE];
  size_t whole = whole_packets(bytes, *size);
  for (int steps = 0; whole && whole < *size && steps < MOST_STEPS_BACK; steps++) {
    struct model *model = model_load(bytes, whole, fault);
    if (model) {
      *size = whole;
      return model;
    }
    whole = whole_packets(bytes, whole - 1);
  }
  return NULL;
}

void model_free(struct model *model) {
  if (!model)
    return;
  for (int i = 0; i < TEXT_ENCODINGS; i++)
    if (model->converters[i])
      iconv_close(model->converters[i]);
  pool_free(&model->pool);
  free(model);
}
