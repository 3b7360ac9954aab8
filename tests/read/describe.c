/* Prints all that the public header tells of the traces under a path, for test_describe.py. */
#include <ctfread.h>
#include <inttypes.h>
#include <stdio.h>

static void print_type(const struct ctfread_type *type) {
  static const char *const kinds[] = {"optional", "unsigned", "signed", "bool",
                                      "float",    "string",   "blob",   "wide",
                                      "struct",   "variant",  "array"};
  enum ctfread_kind kind = ctfread_type_kind(type);
  printf("%s", kinds[kind]);
  if (kind == CTFREAD_UNSIGNED || kind == CTFREAD_SIGNED || kind == CTFREAD_WIDE)
    printf("(%u, base %u)", ctfread_type_bits(type), ctfread_type_base(type));
  if (kind == CTFREAD_FLOAT)
    printf("(%u, precision %u)", ctfread_type_bits(type), ctfread_type_precision(type));
  const char *name;
  uint64_t range[2];
  for (size_t i = 0; (name = ctfread_type_label(type, i, range)); i++)
    printf(" %s=%s%" PRId64 "..%" PRId64, name, ctfread_type_is_bit_map(type) ? "bits " : "",
           (int64_t)range[0], (int64_t)range[1]);
  const struct ctfread_type *part = ctfread_type_element(type);
  if (part) {
    printf(" of ");
    print_type(part);
  }
  for (size_t i = 0; (part = ctfread_type_member(type, i, &name)); i++) {
    printf(" {%s: ", name);
    print_type(part);
    printf("}");
  }
}

static void print_class(const struct ctfread_class *class) {
  static const char *const roles[] = {"data", "framing", "pid", "tid", "stack"};
  printf("class %s %" PRIu64 " in stream %" PRIu64 " of trace %zu\n", ctfread_class_name(class),
         ctfread_class_id(class), ctfread_class_stream_id(class),
         ctfread_trace_index(ctfread_class_trace(class)));
  for (int scope = 0; scope < CTFREAD_SCOPES; scope++) {
    const struct ctfread_type *type = ctfread_class_type(class, scope), *member;
    const char *name;
    for (size_t i = 0; (member = ctfread_type_member(type, i, &name)); i++) {
      printf("field %d %s %s ", scope, name, roles[ctfread_class_role(class, scope, i)]);
      print_type(member);
      printf("\n");
    }
  }
}

static void print_trace(const struct ctfread_trace *trace) {
  unsigned flags = ctfread_trace_flags(trace);
  printf("trace %s%s%s", ctfread_trace_version(trace) ?: "unusable",
         flags & CTFREAD_OWN_TRACE ? " own" : "", flags & CTFREAD_ABANDONED ? " abandoned" : "");
  const char *name;
  for (const struct ctfread_value *at = NULL; (at = ctfread_trace_env_next(trace, at, &name));)
    if (at->kind == CTFREAD_STRING)
      printf(" %s=%s", name, at->text);
    else
      printf(" %s=%" PRId64, name, at->i);
  printf("\n");
}

static void print_count(struct ctfread *reader, int64_t end_ns) {
  uint64_t given = 0, skipped = 0;
  ctfread_seek(reader, INT64_MIN, end_ns);
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    given += item->kind == CTFREAD_EVENT;
    skipped += ctfread_skip_valid(item);
  }
  printf("events %" PRIu64 "%s\n", given + skipped, skipped ? ", some skipped" : "");
}

int main(int argc, char **argv) {
  struct ctfread_options options = {.size = sizeof options, .flags = CTFREAD_WITH_PACKETS};
  struct ctfread *reader = ctfread_open(argv[argc - 1], &options);
  for (size_t i = 0; i < ctfread_trace_count(reader); i++)
    print_trace(ctfread_trace_at(reader, i));
  for (size_t i = 0; i < ctfread_class_count(reader); i++)
    print_class(ctfread_class_at(reader, i));
  for (const struct ctfread_item *item; (item = ctfread_next(reader));)
    if (item->kind != CTFREAD_EVENT)
      printf("packet %" PRId64 " of %" PRIu64 " bytes\n", ctfread_packet_number(item),
             ctfread_packet_size(item));
  print_count(reader, INT64_MAX);
  int64_t first_ns;
  if (ctfread_span(reader, &first_ns, NULL))
    print_count(reader, first_ns + 4);
  ctfread_close(reader);
  return 0;
}
