/* libFuzzer target: everything in the receiver from a frame's bytes to the disk.
 *
 * An input is a byte of options (1: as over TCP; 2: a small disk) and then steps. A step is a byte
 * of flags (1: mend the frame's sizes; 2: restart the receiver first; the rest: time that passes),
 * two bytes of length, and a frame. Afterwards each stream file must hold whole packets, in order.
 */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libctftrace/ctf/packet.h"
#include "tools/net/collector.h"
#include "tools/util/files.h"

enum { SMALL_DISK = 30000, LARGE_DISK = 1 << 20, SIZE_AT = 8, TOTAL_AT = 36, NAME_LENGTH_AT = 7 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *scratch;
static uint64_t stored_bytes;

static void remove_scratch(void) {
  remove_tree(scratch);
}

static void make_scratch(void) {
  const char *temporary = getenv("TMPDIR");
  scratch = path_join(temporary ? temporary : "/tmp", "ctftrace-fuzz-XXXXXX");
  if (!mkdtemp(scratch))
    abort();
  atexit(remove_scratch);
}

static void check_stream(const char *path, uint64_t size) {
  FILE *file = fopen(path, "rb");
  struct packet_head head;
  struct packet_facts facts;
  uint64_t at = 0;
  for (uint64_t least = 0; at < size; least = facts.sequence + 1, at += facts.size)
    if (!file || fseek(file, (long)at, SEEK_SET) != 0 || fread(&head, sizeof head, 1, file) != 1 ||
        !packet_facts((const uint8_t *)&head, sizeof head, head.uuid, &facts) ||
        facts.sequence < least)
      abort();
  if (!file || at != size)
    abort();
  fclose(file);
}

/* Only SCRATCH/out/TRACE/FILE and the clock corrections in SCRATCH/out may be files. */
static int check_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  const char *name = path + place->base;
  bool is_clock = place->level == 2 && strncmp(name, ".clock-", 7) == 0;
  if ((kind == FTW_F) != (place->level == 3 || is_clock) ||
      (place->level == 1 && strcmp(name, "out") != 0))
    abort();
  if (kind != FTW_F)
    return 0;
  stored_bytes += status->st_size;
  if (strcmp(name, "metadata") != 0 && name[0] != '.')
    check_stream(path, status->st_size);
  return 0;
}

/* Spares the fuzzer from guessing three numbers at once. */
static void mend_sizes(uint8_t *frame, size_t size) {
  if (size < FRAME_HEAD_SIZE)
    return;
  size_t data_size = size - FRAME_HEAD_SIZE - frame[NAME_LENGTH_AT];
  for (int i = 0; i < 4; i++) {
    frame[SIZE_AT + i] = size >> 8 * i;
    frame[TOTAL_AT + i] = data_size >> 8 * i;
  }
}

static void take_frame(struct collector *collector, const uint8_t *bytes, size_t size, bool mends,
                       uint64_t now) {
  uint8_t *copy = malloc(size + !size); /* Of its exact size, so that a read past it shows. */
  if (!copy)
    abort();
  memcpy(copy, bytes, size);
  if (mends)
    mend_sizes(copy, size);
  struct frame frame;
  struct reply reply;
  if (frame_read(copy, size, &(struct signer){.has_key = true}, &frame) == ACCEPTED)
    abort();
  if (frame_read(copy, size, &(struct signer){0}, &frame) == ACCEPTED)
    collector_take(collector, &frame, now);
  if (size >= REPLY_SIZE)
    reply_read(copy, &reply);
  free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size)
    return 0;
  if (!scratch)
    make_scratch();
  char *output = path_join(scratch, "out");
  const bool in_order = data[0] & 1;
  const uint64_t disk = data[0] & 2 ? SMALL_DISK : LARGE_DISK;
  struct collector *collector = collector_open(store_open(output, disk), in_order);
  uint64_t now = 0;
  for (size_t at = 1; at + 3 <= size;) {
    size_t flags = data[at], length = data[at + 1] | data[at + 2] << 8;
    at += 3;
    length = length < size - at ? length : size - at;
    if (flags & 2) {
      collector_close(collector);
      collector = collector_open(store_open(output, disk), in_order);
    }
    now += (flags >> 2) * (flags >> 2) * 20;
    collector_tick(collector, now);
    take_frame(collector, data + at, length, flags & 1, now);
    at += length;
  }
  collector_close(collector);
  stored_bytes = 0;
  if (nftw(scratch, check_entry, 8, FTW_PHYS) != 0 || stored_bytes > disk || !remove_tree(output))
    abort();
  free(output);
  return 0;
}
