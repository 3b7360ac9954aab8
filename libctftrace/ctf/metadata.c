/* Writes metadata in the forms that babeltrace 1.5, babeltrace2 and Trace Compass all read. */
#include "libctftrace/ctf/metadata.h"

#include <string.h>

#include <ctftrace/detail/record.h>

#include "common/base/clock.h"
#include "common/base/sys.h"
#include "common/format/environment.h"
#include "common/format/usage.h"
#include "libctftrace/ctf/description.h"

enum { PACKED_STATE_ID = 255 }; /* The ids of the state stream have 8 bits. */

/* In the order of the bits of enum context_field. */
static const struct {
  const char *declaration;
  size_t size;
} context_fields[] = {{"uint32_t _pid", 4},
                      {"uint32_t _tid", 4},
                      {"uint32_t _cpu", 4},
                      {"address_t _caller", 8},
                      {"uint32_t _payload_size", 4}};
enum { CONTEXT_FIELDS = sizeof context_fields / sizeof *context_fields };

/* Not with libuuid: loading it is a tenth of what tracing adds to the start of a program. */
void uuid_make(uint8_t uuid[16]) {
  sys_random(uuid, 16);
  uuid[6] = (uuid[6] & 0x0f) | 0x40;
  uuid[8] = (uuid[8] & 0x3f) | 0x80;
}

void uuid_to_text(const uint8_t uuid[16], char text[37]) {
  struct text out = text_in(text, 37);
  for (int i = 0; i < 16; i++)
    text_format(&out, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
}

void add_id(struct text *out, const uint8_t id[16]) {
  for (int i = 0; i < 16; i++)
    text_format(out, "%02x", id[i]);
}

#define TRACER_ENTRY "\t" ENV_TRACER " = \"" TRACER_NAME "\";\n"

void metadata_start(struct text *out, const uint8_t uuid[16], struct metadata_form form) {
  char uuid_text[37];
  uuid_to_text(uuid, uuid_text);
  text_add(out, "/* CTF 1.8 */\n\n");
  for (unsigned bits = 8; bits <= 64; bits *= 2)
    text_format(out, "typealias integer { size = %u; align = 8; signed = false; } := uint%u_t;\n",
                bits, bits);
  text_format(
      out,
      "typealias integer { size = 5; align = 1; signed = false; } := uint5_t;\n"
      "typealias integer { size = 64; align = 8; signed = false; base = 16; } := address_t;\n"
      "\ntrace {\n"
      "\tmajor = 1;\n\tminor = 8;\n\tuuid = \"%s\";\n\tbyte_order = %s;\n"
      "\tpacket.header := struct {\n"
      "\t\tuint32_t magic;\n\t\tuint32_t stream_id;\n\t\tuint64_t stream_instance_id;\n"
      "\t\t%s%s\n"
      "\t\tuint64_t " EVENTS_BEFORE_FIELD ";\n\t\tuint64_t " RING_DISCARDED_FIELD ";\n"
      "\t\tuint64_t " RING_WAITED_FIELD ";\n\t\tuint32_t " PROCESS_FIELD ";\n"
      "\t\tuint16_t " RING_FIELD ";\n\t\tuint16_t " EVENT_COUNT_FIELD "; */\n"
      "\t};\n};\n"
      "\nenv {\n\tdomain = \"ust\";\n" TRACER_ENTRY "\t" ENV_VERSION
      " = %u;\n\ttracer_minor = 0;\n",
      uuid_text, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "le" : "be",
      form.shares_files ? OWN_FIELDS " uint8_t first_uuid" : "uint8_t uuid[16];\n\t\t" OWN_FIELDS,
      form.shares_files ? "[16];" : "", FORMAT_VERSION);
}

enum metadata_kind metadata_kind(const char *start, size_t size) {
  static const char snapshot[] = "\n\t" ENV_SNAPSHOT " = ";
  return !memmem(start, size, TRACER_ENTRY, strlen(TRACER_ENTRY)) ? METADATA_FOREIGN
         : memmem(start, size, snapshot, strlen(snapshot))        ? METADATA_SNAPSHOT
                                                                  : METADATA_TRACE;
}

void metadata_id_entry(struct text *out, const char *name, const uint8_t id[16]) {
  text_format(out, "\t%s = \"", name);
  add_id(out, id);
  text_add(out, "\";\n");
}

void metadata_text_entry(struct text *out, const char *name, const char *value) {
  text_format(out, "\t%s = ", name);
  text_add_quoted(out, value);
  text_add(out, ";\n");
}

void metadata_number_entry(struct text *out, const char *name, uint64_t value) {
  text_format(out, "\t%s = %llu;\n", name, (unsigned long long)value);
}

void metadata_clock(struct text *out, const struct metadata_clock *clock) {
  char uuid[37];
  uuid_to_text(clock->uuid, uuid);
  uint64_t elapsed = ticks_to_ns(clock->ticks, clock->frequency);
  /* The counter's zero may lie before 1970. The seconds then wrap around: both babeltraces take
   * that as a negative number, and 1.5 refuses a minus sign. */
  uint64_t wall_rest = clock->wall_ns % SECOND, elapsed_rest = elapsed % SECOND;
  uint64_t seconds = clock->wall_ns / SECOND - elapsed / SECOND - (wall_rest < elapsed_rest);
  uint64_t rest_ns = (SECOND + wall_rest - elapsed_rest) % SECOND;
  text_format(out,
              "};\n\nclock {\n\tname = monotonic;\n\tuuid = \"%s\";\n\tdescription = \"%s\";\n"
              "\tfreq = %llu;\n\toffset_s = %llu;\n\toffset = %llu;\n\tabsolute = true;\n};\n\n",
              uuid, clock->counts_cycles ? "Cycle counter" : "CLOCK_MONOTONIC",
              (unsigned long long)clock->frequency, (unsigned long long)seconds,
              (unsigned long long)((double)rest_ns * (double)clock->frequency / 1e9));
  static const unsigned sizes[] = {27, 32, 64};
  for (int i = 0; i < 3; i++)
    text_format(out,
                "typealias integer { size = %u; align = %u; signed = false; "
                "map = clock.monotonic.value; } := time%u_t;\n",
                sizes[i], sizes[i] % 8 ? 1 : 8, sizes[i]);
}

void metadata_packet_context(struct text *out, struct metadata_form form,
                             const struct packet_field *extra) {
  /* The two alignments take stock readers past what is not declared to them. */
  text_format(
      out,
      "\nstruct packet_context {\n"
      "\tinteger { size = 64; align = 512; signed = false; map = clock.monotonic.value; } "
      "timestamp_begin;\n"
      "\ttime64_t timestamp_end;\n"
      "\tuint64_t content_size;\n\tuint64_t packet_size;\n\tuint64_t packet_seq_num;\n%s"
      "\tinteger { size = 64; align = 128; signed = false; } events_discarded;\n"
      "\tuint32_t cpu_id;\n\tuint32_t _vtid;\n"
      "\tinteger { size = 8; align = 8; signed = false; encoding = UTF8; } _thread_name[16];\n",
      form.is_tree ? "\tuint32_t _" ENV_PID ";\n" : "");
  for (; extra && extra->name; extra++)
    if (extra->is_bytes)
      text_format(out, "\tuint8_t %s[%u];\n", extra->name, extra->size);
    else
      text_format(out, "\tinteger { size = %u; align = 8; byte_order = le; } %s;\n",
                  8 * extra->size, extra->name);
  text_add(out, "};\n");
}

size_t context_size(unsigned context) {
  size_t size = 0;
  for (unsigned bit = 0; bit < CONTEXT_FIELDS; bit++)
    size += context & 1U << bit ? context_fields[bit].size : 0;
  return size;
}

void metadata_stream(struct text *out, uint32_t stream, bool large, bool aligned,
                     unsigned context) {
  unsigned id_bits = large ? 16 : 5, escape = (1U << id_bits) - 1;
  text_format(out,
              "\nstream {\n\tid = %u;\n\tpacket.context := struct packet_context;\n"
              "\tevent.header := struct {\n"
              "\t\tenum : uint%u_t { compact = 0 ... %u, extended = %u } id;\n"
              "\t\tvariant <id> {\n"
              "\t\t\tstruct { time%u_t timestamp; } compact;\n"
              "\t\t\tstruct { uint32_t id; time64_t timestamp; } extended;\n"
              "\t\t} v;\n"
              "\t} align(%u);\n",
              stream, id_bits, escape - 1, escape, large ? 32 : 27, aligned ? 64 : 8);
  text_add(out, context ? "\tevent.context := struct {\n" : "");
  for (unsigned bit = 0; bit < CONTEXT_FIELDS; bit++)
    if (context & 1U << bit)
      text_format(out, "\t\t%s;\n", context_fields[bit].declaration);
  text_add(out, context ? "\t};\n};\n" : "};\n");
}

void metadata_event(struct text *out, uint32_t stream, uint32_t id, const char *description,
                    bool has_missing, unsigned places, bool is_held) {
  char name[DESCRIPTION_MAX_NAME];
  description_name(description, name);
  text_add(out, "\nevent {\n");
  metadata_text_entry(out, "name", name);
  text_format(out, "\tid = %u;\n\tstream_id = %u;\n", id, stream);
  description_attributes(description, out);
  int part = description_part(description);
  if (has_missing || places || is_held || part)
    text_format(out, "\tcontext := struct { %s%s%s%s%s};\n",
                has_missing ? "uint32_t _" MISSING_FIELD "; " : "",
                places & PLACE_STACK ? "uint32_t _stack; " : "",
                places & PLACE_OPENED_AT ? "address_t _" OPENED_AT_FIELD "; " : "",
                is_held ? "uint64_t _" HELD_FIELD "; uint32_t _" HELD_BY_FIELD "; " : "",
                part == CTFTRACE_NAMES_RUN_ ? "uint64_t _" ASYNC_ID_FIELD "; "
                : part                      ? "uint64_t _" RUN_FIELD "; "
                                            : "");
  text_add(out, "\tfields := ");
  description_metadata(description, out);
  text_add(out, ";\n};\n");
}

void metadata_state_stream(struct text *out, struct metadata_form form) {
  text_format(out,
              "\nstream {\n\tid = %u;\n\tpacket.context := struct packet_context;\n"
              "\tevent.header := struct { uint8_t id; time64_t timestamp; };\n};\n"
              "\nevent {\n\tname = \"" STACK_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint32_t _id; uint16_t _frames_length; "
              "address_t _frames[_frames_length]; };\n};\n"
              "\nevent {\n\tname = \"" MODULE_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { address_t _start; address_t _end; address_t _bias; "
              "string _build_id; string _path; };\n};\n",
              STATE_STREAM, STATE_STACK, STATE_STREAM, STATE_MODULE, STATE_STREAM);
  text_format(out,
              "\nevent {\n\tname = \"" RULES_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { string _rules; };\n};\n"
              "\nevent {\n\tname = \"" DESCRIPTOR_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { integer { size = 32; align = 8; signed = true; } _fd; "
              "uint8_t _kind; uint32_t _closed_by; uint64_t _since; uint64_t _until; "
              "string _name; };\n};\n"
              "\nevent {\n\tname = \"" COPY_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint64_t _since; };\n};\n",
              STATE_RULES, STATE_STREAM, STATE_DESCRIPTOR, STATE_STREAM, STATE_COPY, STATE_STREAM);
  text_format(out,
              "\nevent {\n\tname = \"" SAMPLING_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint32_t _hz; };\n};\n",
              STATE_SAMPLING, STATE_STREAM);
  text_format(out,
              "\nevent {\n\tname = \"" IN_CALL_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { string _call; uint64_t _began; uint64_t _duration; "
              "address_t _object; address_t _caller; uint32_t _stack; uint32_t _holder; "
              "uint8_t _holder_is_certain; uint32_t _deadlock; };\n};\n"
              "\nevent {\n\tname = \"" STATUS_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { enum : uint8_t { running, exited, killed, replaced, gone } "
              "_status; uint8_t _code; uint32_t _threads_unseen; };\n};\n",
              STATE_IN_CALL, STATE_STREAM, STATE_STATUS, STATE_STREAM);
  text_format(out,
              "\nevent {\n\tname = \"" HEAP_SAMPLING_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint32_t _distance; };\n};\n"
              "\nevent {\n\tname = \"" HOLDINGS_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint32_t _listing; uint32_t _count; uint32_t _samples_lost; "
              "uint32_t _mappings_lost; };\n};\n"
              "\nevent {\n\tname = \"" HOLDING_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint32_t _listing; enum : uint8_t { sample, mapping } _kind; "
              "address_t _ptr; uint64_t _size; uint64_t _since; uint32_t _stack; };\n};\n",
              STATE_HEAP_SAMPLING, STATE_STREAM, STATE_HOLDINGS, STATE_STREAM, STATE_HOLDING,
              STATE_STREAM);
#define DECLARE(name) "uint64_t _" #name "; "
  text_format(out,
              "\nevent {\n\tname = \"" USAGE_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint64_t _until; %s};\n};\n"
              "\nevent {\n\tname = \"" THREAD_USAGE_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint64_t _until; uint64_t _thread; uint64_t _cpu_ns; };\n};\n"
              "\nevent {\n\tname = \"" NEW_THREAD_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint64_t _thread; };\n};\n",
              STATE_USAGE, STATE_STREAM, USAGE_FIELDS(DECLARE), STATE_THREAD_USAGE, STATE_STREAM,
              STATE_NEW_THREAD, STATE_STREAM);
  if (form.is_tree)
    text_format(out,
                "\nevent {\n\tname = \"" PROCESS_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
                "\tfields := struct { uint32_t _" ENV_PARENT_PID "; uint8_t _" ENV_FORKED "; "
                "string _" ENV_PROCESS_ID "; string _" ENV_PROGRAM "; string _" ENV_COMMAND "; "
                "string _" ENV_CWD "; string _" ENV_HOST "; uint32_t _" ENV_PARENT "; "
                "uint32_t _" ENV_PREVIOUS "; };\n};\n"
                "\nevent {\n\tname = \"" PROCESS_END_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
                "\tfields := struct { string _" ENV_END_CAUSE "; };\n};\n",
                STATE_PROCESS, STATE_STREAM, STATE_PROCESS_END, STATE_STREAM);
}

void metadata_packed_event(struct text *out, uint32_t stream) {
  text_format(out,
              "\nevent {\n\tname = \"" PACKED_EVENT "\";\n\tid = %u;\n\tstream_id = %u;\n"
              "\tfields := struct { uint32_t _size; uint8_t _data[_size]; };\n};\n",
              stream == STATE_STREAM ? PACKED_STATE_ID : PACKED_EVENT_ID, stream);
}

/* Its header is the extended one, and its context is zeros. */
void packed_event_start(struct text *out, uint32_t stream, unsigned context, uint64_t time,
                        uint32_t size) {
  bool is_state = stream == STATE_STREAM;
  if (is_state)
    text_add_bytes(out, &(uint8_t){PACKED_STATE_ID}, 1);
  else if (stream & stream_class_id(0, true))
    text_add_bytes(out, &(uint16_t){UINT16_MAX}, 2);
  else
    text_add_bytes(out, &(uint8_t){__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0x1f : 0xf8}, 1);
  text_add_bytes(out, &(uint32_t){PACKED_EVENT_ID}, is_state ? 0 : 4);
  text_add_bytes(out, &time, sizeof time);
  for (unsigned bit = 0; !is_state && bit < CONTEXT_FIELDS; bit++)
    if (context & 1U << bit)
      text_add_bytes(out, &(uint64_t){0}, context_fields[bit].size);
  text_add_bytes(out, &size, sizeof size);
}

void metadata_packetize(struct text *out, const uint8_t uuid[16], const struct text *tsdl) {
  struct metadata_packet_head head = {.magic = CTF_METADATA_MAGIC, .major = 1, .minor = 8};
  memcpy(head.uuid, uuid, sizeof head.uuid);
  for (size_t at = 0, size; at < tsdl->length; at += size) {
    size = tsdl->length - at < 65536 - sizeof head ? tsdl->length - at : 65536 - sizeof head;
    head.content_size = head.packet_size = 8 * (sizeof head + size);
    text_add_bytes(out, &head, sizeof head);
    text_add_bytes(out, tsdl->bytes + at, size);
  }
}
