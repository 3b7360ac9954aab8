/* Writes a trace of any size quickly, laid out as ctftrace lays out its own: four streams whose
 * times interleave, packets of varying size, and events of (u32, u64), every other one with a
 * string.   usage: synthetic_trace FOLDER MEGABYTES   It prints the number of events. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STREAMS = 4, LARGEST_PACKET = 256 << 10, LARGEST_EVENT = 40 };

static const char metadata[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 32; } := u32; typealias integer { size = 64; } := u64;\n"
    "trace { major = 1; minor = 8; byte_order = le;\n"
    "  packet.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; }; };\n"
    "env { procname = \"synthetic\"; vpid = 100; };\n"
    "clock { name = tsc; freq = 2445400000; offset_s = 1700000000; absolute = true; };\n"
    "typealias integer { size = 64; map = clock.tsc.value; } := t64;\n"
    "stream { id = 0;\n"
    "  packet.context := struct { t64 timestamp_begin; t64 timestamp_end; u64 content_size;\n"
    "    u64 packet_size; u64 packet_seq_num; u64 _vtid; };\n"
    "  event.header := struct { enum : integer { size = 5; } { compact = 0 ... 30, extended } id;\n"
    "    variant <id> {\n"
    "      struct { integer { size = 27; map = clock.tsc.value; } timestamp; } compact;\n"
    "      struct { u32 id; t64 timestamp; } extended; } v; } align(8); };\n"
    "event { name = \"app:step\"; id = 0; fields := struct { u32 _n; u64 _value; }; };\n"
    "event { name = \"app:request\"; id = 1;\n"
    "  fields := struct { u32 _n; u64 _value; string _path; }; };\n";

struct head {
  uint32_t magic, stream_id;
  uint64_t instance, begin, end, content_bits, packet_bits, sequence, tid;
};

static uint64_t events, random_state = 1;

static uint64_t next_random(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return random_state >> 33;
}

static FILE *create(const char *folder, const char *name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "w");
  if (!file) {
    perror(path);
    exit(1);
  }
  return file;
}

static size_t write_packet(FILE *file, struct head *head) {
  static char packet[LARGEST_PACKET + LARGEST_EVENT];
  char *at = packet + sizeof *head;
  const char *full = packet + LARGEST_PACKET / 2 + next_random() % (LARGEST_PACKET / 2);
  for (head->begin = head->end; at < full; events++) {
    head->end += 100 + next_random() % 400;
    uint32_t header = (uint32_t)head->end << 5 | (events & 1), n = events;
    uint64_t value = next_random();
    at = mempcpy(mempcpy(mempcpy(at, &header, 4), &n, 4), &value, 8);
    if (events & 1)
      at = mempcpy(at, "/api/v1/accounts", 17);
  }
  head->content_bits = head->packet_bits = 8 * (at - packet);
  memcpy(packet, head, sizeof *head);
  head->sequence++;
  if (fwrite(packet, at - packet, 1, file) != 1)
    exit(1);
  return at - packet;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  FILE *file = create(argv[1], "metadata");
  fputs(metadata, file);
  fclose(file);
  for (int stream = 0; stream < STREAMS; stream++) {
    struct head head = {.magic = 0xC1FC1FC1, .instance = stream, .tid = 100 + stream};
    char name[32];
    snprintf(name, sizeof name, "stream_%d", stream);
    file = create(argv[1], name);
    for (uint64_t size = 0; size < strtoull(argv[2], NULL, 10) * 1000000 / STREAMS;)
      size += write_packet(file, &head);
    fclose(file);
  }
  printf("%" PRIu64 "\n", events);
  return 0;
}
