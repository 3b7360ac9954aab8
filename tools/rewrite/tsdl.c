/* Writes metadata as text: CTF 1.8, or the 1.6 proposal's. What the proposal has no place for goes
 * into comments that start with an at sign, which libctfread reads and others pass over. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "common/format/ids.h"
#include "tools/rewrite/encode.h"
#include "tools/rewrite/schema.h"
#include "tools/rewrite/tsdl_names.h"
#include "tools/util/dict.h"
#include "tools/util/message.h"

/* Integer types are named by their attributes, and declared ahead of the body as it needs them. */
struct printer {
  const struct schema *schema;
  bool proposal;
  const char *note, *note_end; /* Around what only CTF 1.8 has. */
  struct output types, body;
  struct dict declared; /* The names of those types. */
  int indent;
};

static void print_field(struct printer *p, const struct shape *field,
                        const struct clock_class *clock);

/* Escapes all that could end the string, or a comment around it. */
static void print_string(struct output *out, const char *text) {
  out_char(out, '"');
  for (const char *at = text; *at; at++) {
    unsigned char c = *at;
    if (c == '"' || c == '\\')
      out_format(out, "\\%c", c);
    else if (c < ' ' || c == 0x7f || (c == '/' && at > text && at[-1] == '*'))
      out_format(out, "\\%03o", c);
    else
      out_char(out, (char)c);
  }
  out_char(out, '"');
}

static void start_line(struct printer *p) {
  for (int i = 0; i < p->indent; i++)
    out_char(&p->body, '\t');
}

static void declare_integer(struct printer *p, const struct ctfread_type *type,
                            const struct clock_class *clock, const char *name) {
  struct output *out = &p->types;
  out_format(out, "%s integer { size = %u; align = %u; signed = %s; ",
             p->proposal ? "typedef" : "typealias", type->bits, type->align,
             type->is_signed ? "true" : "false");
  out_text(out, type->big_endian ? "byte_order = be; " : "");
  if (type->base && type->base != 10)
    out_format(out, "%sbase = %u;%s ", p->note, type->base, p->note_end);
  if (type->encoding)
    out_format(out, "%sencoding = UTF8;%s ", p->note, p->note_end);
  if (clock)
    out_format(out, "map = clock.%s.value; ", clock->name);
  out_format(out, p->proposal ? "} %s;\n" : "} := %s;\n", name);
}

static const char *integer_name(struct printer *p, const struct ctfread_type *type,
                                const struct clock_class *clock) {
  char align[24] = "";
  if (type->align != (type->bits % 8 ? 1 : 8))
    snprintf(align, sizeof align, "_align%u", type->align);
  const char *base = type->base == 16  ? "_hex"
                     : type->base == 8 ? "_oct"
                     : type->base == 2 ? "_bin"
                                       : "";
  if (p->proposal)
    clock = NULL;
  char *name = formatted("%sint%u%s%s%s%s%s%s_t", type->is_signed ? "" : "u", type->bits,
                         type->big_endian ? "_be" : "", align, base, type->encoding ? "_char" : "",
                         clock ? "_clock_" : "", clock ? clock->name : "");
  bool is_new;
  const char *kept = dict_key(dict_get(&p->declared, name, strlen(name), 0, &is_new));
  if (is_new)
    declare_integer(p, type, clock, name);
  free(name);
  return kept;
}

static const char *unsigned_name(struct printer *p, unsigned bits,
                                 const struct clock_class *clock) {
  return integer_name(p, &(struct ctfread_type){.bits = bits, .align = bits % 8 ? 1 : 8}, clock);
}

static void print_bound(struct output *out, const struct ctfread_type *type, uint64_t bound) {
  if (type->is_signed)
    out_signed(out, (int64_t)bound);
  else
    out_unsigned(out, bound);
}

static void print_enum(struct printer *p, const struct ctfread_type *type) {
  struct output *out = &p->body;
  out_format(out, p->proposal ? "enum <%s> {\n" : "enum : %s {\n", integer_name(p, type, NULL));
  for (const struct mapping *each = type->mappings; each < type->mappings + type->mapping_count;
       each++) {
    start_line(p);
    out_char(out, '\t');
    print_string(out, each->label);
    out_text(out, " = ");
    print_bound(out, type, each->range.low);
    if (each->range.high != each->range.low) {
      out_text(out, " ... ");
      print_bound(out, type, each->range.high);
    }
    out_text(out, ",\n");
  }
  start_line(p);
  out_char(out, '}');
}

/* The fields of `first` and then those of `second`, which may be NULL, between braces. */
static void print_fields(struct printer *p, const struct shape *first, const struct shape *second,
                         const struct clock_class *clock) {
  out_text(&p->body, "{\n");
  p->indent++;
  for (const struct shape *field = first->first; field; field = field->next)
    print_field(p, field, clock);
  for (const struct shape *field = second ? second->first : NULL; field; field = field->next)
    print_field(p, field, clock);
  p->indent--;
  start_line(p);
  out_char(&p->body, '}');
}

static void print_type(struct printer *p, const struct shape *shape,
                       const struct clock_class *clock) {
  const struct ctfread_type *type = &shape->type;
  struct output *out = &p->body;
  if (type->kind == TYPE_STRUCT) {
    out_text(out, "struct ");
    print_fields(p, shape, NULL, clock);
    if (!p->proposal && type->align > 1)
      out_format(out, " align(%u)", type->align);
  } else if (type->kind == TYPE_VARIANT) {
    out_format(out, "variant <%s> ", shape->reference);
    print_fields(p, shape, NULL, NULL);
  } else if (type->kind == TYPE_STRING) {
    out_text(out, "string");
  } else if (type->kind == TYPE_FLOAT) {
    out_format(out, "floating_point { exp_dig = %u; mant_dig = %u; align = %u; %s}",
               type->bits - type->mantissa_digits, type->mantissa_digits, type->align,
               type->big_endian ? "byte_order = be; " : "");
  } else if (type->mapping_count) {
    print_enum(p, type);
  } else {
    bool is_time =
        shape->origin == FROM_GIVEN && (shape->from == ROLE_TIME || shape->from == ROLE_END_TIME);
    out_text(out, integer_name(p, type, is_time ? clock : NULL));
  }
}

static void print_field(struct printer *p, const struct shape *field,
                        const struct clock_class *clock) {
  struct output *out = &p->body;
  const struct shape *inner = field;
  while (inner->type.kind == TYPE_ARRAY)
    inner = inner->first;
  start_line(p);
  bool is_hidden = !p->proposal && field->origin == FROM_GIVEN && field->from >= GIVEN_ORIGIN &&
                   field->from < GIVEN_ORIGIN + ORIGIN_FIELDS;
  out_text(out, is_hidden ? OWN_FIELDS " " : "");
  print_type(p, inner, clock);
  out_format(out, " %s", field->tsdl_name);
  for (const struct shape *array = field; array != inner; array = array->first)
    if (array->type.length_kind == LENGTH_FIXED)
      out_format(out, "[%" PRIu64 "]", array->type.length);
    else if (array->type.length_kind == LENGTH_FIELD)
      out_format(out, "[%s]", array->reference);
    else if (array->reference)
      out_format(out, "[%s /*@ = %s */]", unsigned_name(p, 32, NULL), array->reference);
    else
      out_format(out, "[%s]", unsigned_name(p, 32, NULL));
  out_text(out, is_hidden ? "; */\n" : ";\n");
}

static void print_scope(struct printer *p, const char *key, const struct shape *shape,
                        const struct clock_class *clock) {
  if (!shape->first)
    return;
  start_line(p);
  out_format(&p->body, "%s %s ", key, p->proposal ? "=" : ":=");
  print_type(p, shape, clock);
  out_text(&p->body, ";\n");
}

static void print_uuid(struct output *out, const uint8_t uuid[16]) {
  char text[UUID_STR_LEN];
  uuid_unparse_lower(uuid, text);
  out_format(out, "\tuuid = \"%s\";\n", text);
}

static void print_env(const struct printer *p, struct output *out) {
  if (!p->schema->env)
    return;
  out_format(out, "%senv {\n", p->note);
  for (const struct env_entry *entry = p->schema->env; entry; entry = entry->next) {
    if (!is_attribute_name(entry->name))
      die(EXIT_FAILED,
          "the environment's entry `%s` has a name that %s cannot hold; try --to ctf-2",
          entry->name, version_name(p->schema->target->version));
    out_format(out, "\t%s = ", entry->name);
    if (entry->value.kind == CTFREAD_STRING)
      print_string(out, entry->value.text);
    else
      print_bound(out, &(struct ctfread_type){.is_signed = entry->value.kind == CTFREAD_SIGNED},
                  entry->value.u);
    out_text(out, ";\n");
  }
  out_format(out, "};%s\n\n", p->note_end);
}

static void print_clock(const struct printer *p, const struct clock_class *clock,
                        struct output *out) {
  out_format(out, "%sclock {\n\tname = %s;\n", p->note, clock->name);
  if (clock->has_uuid)
    print_uuid(out, clock->uuid);
  if (clock->description) {
    out_text(out, "\tdescription = ");
    print_string(out, clock->description);
    out_text(out, ";\n");
  }
  out_format(out,
             "\tfreq = %" PRIu64 ";\n\tprecision = %" PRIu64 ";\n\toffset_s = %" PRId64
             ";\n\toffset = %" PRId64 ";\n\tabsolute = %s;\n};%s\n\n",
             clock->frequency, clock->precision, clock->offset_seconds, clock->offset_cycles,
             clock->absolute ? "true" : "false", p->note_end);
}

static void print_event_header(struct printer *p, const struct out_stream_class *stream) {
  const char *long_id = unsigned_name(p, 32, NULL);
  struct header_bits bits = header_bits(stream->header);
  unsigned escape = (1u << bits.id) - 1;
  out_text(&p->body, "\tevent.header := struct {\n");
  if (stream->header == HEADER_ID_ONLY) {
    out_format(&p->body, "\t\t%s id;\n", long_id);
  } else {
    const char *id = unsigned_name(p, bits.id, NULL);
    const char *time = unsigned_name(p, bits.time, stream->clock);
    out_format(&p->body,
               "\t\tenum : %s { compact = 0 ... %u, extended = %u } id;\n"
               "\t\tvariant <id> {\n"
               "\t\t\tstruct { %s timestamp; } compact;\n"
               "\t\t\tstruct { %s id; %s timestamp; } extended;\n"
               "\t\t} v;\n",
               id, escape - 1, escape, time, long_id, unsigned_name(p, 64, stream->clock));
  }
  p->indent++;
  for (const struct shape *field = stream->header_fields->first; field; field = field->next)
    print_field(p, field, NULL);
  p->indent--;
  out_text(&p->body, "\t} align(8);\n");
}

static void print_stream(struct printer *p, const struct out_stream_class *stream) {
  struct output *out = &p->body;
  out_format(out, "\nstream {\n\tid = %u;\n", stream->id);
  if (p->proposal) {
    int type = stream->header == HEADER_TYPE_1 ? 1 : 2;
    out_format(out,
               "\t/*@ clock = %s; */\n\tevent {\n\t\theader_type = "
               "event_header_%d;\n\t\theader_type_ext = event_header_%d_ext;\n",
               stream->clock ? stream->clock->name : "none", type, type);
    p->indent++;
    print_scope(p, "context_type", stream->event_context, NULL);
    out_text(out, "\t};\n\tpacket {\n");
    print_scope(p, "context_type", stream->packet_context, NULL);
    p->indent--;
    out_text(out, "\t};\n");
  } else {
    print_scope(p, "packet.context", stream->packet_context, stream->clock);
    print_event_header(p, stream);
    if (stream->classes) /* babeltrace2 2.0 aborts on a sequence there that no event uses. */
      print_scope(p, "event.context", stream->event_context, NULL);
  }
  out_text(out, "};\n");
}

static void print_event(struct printer *p, const struct out_stream_class *stream,
                        const struct out_class *event) {
  struct output *out = &p->body;
  out_text(out, "\nevent {\n\tname = ");
  print_string(out, event->source->name);
  out_format(out, ";\n\tid = %u;\n\t%s = %u;\n", event->id, p->proposal ? "stream" : "stream_id",
             stream->id);
  if (event->source->has_log_level)
    out_format(out, "\t%sloglevel = %" PRId64 ";%s\n", p->note, event->source->log_level,
               p->note_end);
  if (event->source->emf_uri) {
    out_format(out, "\t%smodel.emf.uri = ", p->note);
    print_string(out, event->source->emf_uri);
    out_format(out, ";%s\n", p->note_end);
  }
  if (p->proposal) {
    if (event->context->first)
      out_format(out, "\t/*@ context_fields = %zu; */\n", shape_member_count(event->context));
    out_text(out, "\tfields = struct ");
    print_fields(p, event->context, event->payload, NULL);
    out_text(out, ";\n");
  } else {
    print_scope(p, "context", event->context, NULL);
    out_text(out, "\tfields := ");
    print_type(p, event->payload, NULL);
    out_text(out, ";\n");
  }
  out_text(out, "};\n");
}

static void print_body(struct printer *p) {
  out_format(&p->body, "\ntrace {\n\tmajor = 1;\n\tminor = %d;\n", p->proposal ? 6 : 8);
  print_uuid(&p->body, p->schema->uuid);
  out_text(&p->body, p->proposal ? "\tword_size = 64;\n" : "\tbyte_order = le;\n");
  if (!p->proposal)
    print_scope(p, "packet.header", p->schema->packet_header, NULL);
  out_text(&p->body, "};\n");
  for (const struct out_stream_class *stream = p->schema->streams; stream; stream = stream->next) {
    print_stream(p, stream);
    for (const struct out_class *event = stream->classes; event; event = event->next)
      print_event(p, stream, event);
  }
}

/* Section 7: a packet whose events are strings, here one for each paragraph of the text. */
static void packetize(const struct schema *schema, struct output *text, struct output *out) {
  enum { HEAD_SIZE = 32 };
  for (char *at = text->buffer + 1; at < text->at; at++)
    if (at[0] == '\n' && at[-1] == '\n')
      *at = 0;
  out_char(text, 0);
  size_t content_size = HEAD_SIZE + (out_length(text)), packet_size = padded_to_page(content_size);
  struct bits packet = {0};
  bits_put(&packet, CTF_MAGIC, 32, false);
  bits_put_bytes(&packet, schema->uuid, sizeof schema->uuid);
  bits_put(&packet, 0, 32, false);
  bits_put(&packet, content_size, 32, false);
  bits_put(&packet, packet_size, 32, false);
  bits_put_bytes(&packet, text->buffer, content_size - HEAD_SIZE);
  bits_put_bytes(&packet, NULL, packet_size - content_size);
  out_bytes(out, packet.bytes, packet_size);
  free(packet.bytes);
}

void schema_as_tsdl(const struct schema *schema, struct output *out) {
  bool proposal = schema->target->version == CTF_1_6;
  struct printer p = {.schema = schema,
                      .proposal = proposal,
                      .note = proposal ? "/*@ " : "",
                      .note_end = proposal ? " */" : "",
                      .indent = 1};
  out_open_memory(&p.types);
  out_open_memory(&p.body);
  out_text(&p.types, proposal ? "" : "/* CTF 1.8 */\n\n");
  print_env(&p, &p.types);
  for (const struct clock_class *clock = schema->clocks; clock; clock = clock->next)
    print_clock(&p, clock, &p.types);
  print_body(&p);
  out_bytes(&p.types, p.body.buffer, out_length(&p.body));
  if (proposal)
    packetize(schema, &p.types, out);
  else
    out_bytes(out, p.types.buffer, out_length(&p.types));
  out_close(&p.types);
  out_close(&p.body);
  dict_free(&p.declared);
}
