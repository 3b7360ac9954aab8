/* Writes traces, within a limit, so that they are valid after any ending of the writer.
 * RECEIVED_FILE in a trace's folder holds its UUID, by which a later run goes on with it, and then
 * FORMAT_VERSION in one byte, which version 1 did not write. */
#include "tools/net/store.h"

#include <byteswap.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format/files.h"
#include "common/format/ids.h"
#include "libctftrace/ctf/packet.h"
#include "libctftrace/drain/disk.h"
#include "libctftrace/ring/layout.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

enum {
  FILE_COST = 4096,    /* What a file or folder takes besides its bytes. */
  DISK_STEP = 4 << 20, /* What is written between two looks at the file system. */
  MOST_HEADROOM = 1 << 20,
  CLOCK_UUID_LENGTH = 36,
  NUMBERED_NAMES = 100,
  NUMBER_SLACK = 32,
  NAME_CAPACITY = FRAME_NAME_MAX + 32,
};
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"

struct store {
  const char *path;
  int root;
  uint64_t used, max_size;
  uint64_t known_free; /* What may be written before the file system is asked again. */
  void *traces;        /* A tree, by UUID. */
  bool has_complained;
};

/* Swaps only the fields that are used here. */
static void swap_head(struct packet_head *head) {
  uint64_t *wide[] = {&head->timestamp_begin, &head->timestamp_end,  &head->content_size,
                      &head->packet_size,     &head->packet_seq_num, &head->events_discarded};
  for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
    *wide[i] = bswap_64(*wide[i]);
  head->stream_id = bswap_32(head->stream_id);
  head->event_count = bswap_16(head->event_count);
}

bool packet_facts(const uint8_t *bytes, size_t size, const uint8_t uuid[16],
                  struct packet_facts *facts) {
  struct packet_head head;
  if (size < sizeof head)
    return false;
  memcpy(&head, bytes, sizeof head);
  if (head.magic == bswap_32(CTF_MAGIC))
    swap_head(&head);
  else if (head.magic != CTF_MAGIC)
    return false;
  *facts = (struct packet_facts){.size = head.packet_size / 8,
                                 .sequence = head.packet_seq_num,
                                 .begin = head.timestamp_begin,
                                 .end = head.timestamp_end,
                                 .discarded = head.events_discarded,
                                 .events = head.stream_id == STATE_STREAM ? 0 : head.event_count,
                                 .is_state = head.stream_id == STATE_STREAM};
  return memcmp(head.uuid, uuid, sizeof head.uuid) == 0 && head.packet_size % 8 == 0 &&
         head.content_size >= 8 * sizeof head && head.content_size <= head.packet_size &&
         head.packet_seq_num < UINT64_MAX;
}

bool is_stream_name(const char *name) {
  return name[0] && !strchr(".-", name[0]) && !name[strspn(name, NAME_CHARACTERS)] &&
         strcasecmp(name, METADATA_FILE) != 0 && strcasecmp(name, LOSS_FILE) != 0;
}

/* Files */

static const char *path_of(const char *folder, const char *file, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%s", folder, file);
  return path;
}

static int open_in(const struct store *store, const char *folder, const char *file, int flags) {
  char path[PATH_MAX];
  return openat(store->root, path_of(folder, file, path), flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

static void remove_in(const struct store *store, const char *folder, const char *file) {
  char path[PATH_MAX];
  unlinkat(store->root, path_of(folder, file, path), 0);
}

static uint64_t size_in(const struct store *store, const char *folder, const char *file) {
  char path[PATH_MAX];
  struct stat status;
  return fstatat(store->root, path_of(folder, file, path), &status, AT_SYMLINK_NOFOLLOW) == 0
             ? status.st_size
             : 0;
}

static bool refuse(struct store *store, const char *cause) {
  if (!store->has_complained)
    complain("%s: %s; packets that do not fit are not stored there", store->path, cause);
  store->has_complained = true;
  return false;
}

/* Events leave headroom for the metadata and the state without which they mean little. */
static bool reserve(struct store *store, uint64_t size, bool is_for_events) {
  uint64_t needed = size + (is_for_events ? smaller(store->max_size / 16, MOST_HEADROOM) : 0);
  if (store->used + needed > store->max_size)
    return refuse(store, "it has reached --max-size");
  if (needed > store->known_free)
    store->known_free = smaller(disk_allowance(store->root), needed + DISK_STEP);
  if (needed > store->known_free)
    return refuse(store, "its file system is almost full");
  store->known_free -= size;
  store->used += size;
  return true;
}

static bool replace_file(struct store *store, const char *folder, const char *file,
                         const void *bytes, size_t size) {
  char from[PATH_MAX], to[PATH_MAX];
  int fd = open_in(store, folder, ".new", O_WRONLY | O_CREAT | O_TRUNC);
  bool done = fd >= 0 && write_all(fd, bytes, size);
  done = (fd < 0 || close(fd) == 0) && done &&
         renameat(store->root, path_of(folder, ".new", from), store->root,
                  path_of(folder, file, to)) == 0;
  if (!done) {
    refuse(store, strerror(errno));
    remove_in(store, folder, ".new");
  }
  return done;
}

/* Traces */

static int compare_uuids(const void *a, const void *b) {
  return memcmp(a, b, 16);
}

struct stored_trace *store_find(struct store *store, const uint8_t uuid[16]) {
  struct stored_trace **found = tfind(uuid, &store->traces, compare_uuids);
  return found ? *found : NULL;
}

static struct stored_trace *remember(struct store *store, const uint8_t uuid[16],
                                     const char *folder) {
  size_t size = strlen(folder) + 1;
  struct stored_trace *trace = must_have(calloc(1, sizeof *trace + size));
  memcpy(trace->uuid, uuid, sizeof trace->uuid);
  memcpy(trace->folder, folder, size);
  trace->marker = -1;
  must_have(tsearch(trace, &store->traces, compare_uuids));
  return trace;
}

/* False if another receiver is writing it. */
static bool begin_writing(struct store *store, struct stored_trace *trace) {
  if (trace->marker >= 0)
    return true;
  trace->marker = open_in(store, trace->folder, UNFINISHED_FILE, O_RDWR | O_CREAT);
  /* Readers take the lock for an instant, to see whether anybody is writing. */
  for (int tries = 0; trace->marker >= 0 && tries < 5; tries++) {
    if (flock(trace->marker, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
      return true;
    usleep(1000);
  }
  if (trace->marker >= 0)
    close(trace->marker);
  trace->marker = -1;
  return false;
}

void store_finish(struct store *store, struct stored_trace *trace) {
  if (trace->marker < 0)
    return;
  if (trace->ended)
    remove_in(store, trace->folder, UNFINISHED_FILE);
  close(trace->marker);
  trace->marker = -1;
}

/* The sender's text only suggests the name. One that is taken gets a number. */
static bool make_folder(struct store *store, const struct frame *message,
                        char folder[NAME_CAPACITY]) {
  size_t length = snprintf(folder, NAME_CAPACITY, "%s", message->name[0] ? message->name : "trace");
  for (size_t i = 0; i < length; i++)
    if (!strchr(NAME_CHARACTERS, folder[i]) || (i == 0 && strchr(".-", folder[i])))
      folder[i] = '_';
  if (strcasecmp(folder, METADATA_FILE) == 0) /* Or our own folder would pass for a trace. */
    folder[0] = '_';
  for (unsigned number = 2; mkdirat(store->root, folder, 0700) != 0; number++) {
    if (errno != EEXIST || number > NUMBERED_NAMES + 1)
      return refuse(store, strerror(errno));
    unsigned long long suffix = number;
    if (number > NUMBERED_NAMES)
      memcpy(&suffix, message->uuid, sizeof suffix);
    snprintf(folder + length, NAME_CAPACITY - length, ".%llu", suffix);
  }
  return true;
}

static bool is_metadata(const struct frame *message) {
  uint32_t magic = 0;
  if (message->size >= sizeof magic + sizeof message->uuid)
    memcpy(&magic, message->data, sizeof magic);
  return (magic == CTF_METADATA_MAGIC || magic == bswap_32(CTF_METADATA_MAGIC)) &&
         memcmp(message->data + sizeof magic, message->uuid, sizeof message->uuid) == 0;
}

bool store_metadata(struct store *store, const struct frame *message) {
  struct stored_trace *trace = store_find(store, message->uuid);
  uint64_t old_size = trace ? size_in(store, trace->folder, METADATA_FILE) : 0;
  if (!is_metadata(message) || !message->generation)
    return false;
  /* Where an earlier run wrote the file, size tells which is newer: only a number may shrink. */
  if (trace && (trace->generation ? message->generation <= trace->generation
                                  : message->size + NUMBER_SLACK < old_size))
    return true;
  if (!reserve(store,
               (trace ? 0 : 4 * FILE_COST) +
                   (message->size > old_size ? message->size - old_size : 0),
               false))
    return false;
  if (!trace) {
    char folder[NAME_CAPACITY];
    uint8_t label[17] = {[16] = FORMAT_VERSION};
    memcpy(label, message->uuid, sizeof message->uuid);
    if (!make_folder(store, message, folder) ||
        !replace_file(store, folder, RECEIVED_FILE, label, sizeof label))
      return false;
    trace = remember(store, message->uuid, folder);
  }
  if (!begin_writing(store, trace) ||
      !replace_file(store, trace->folder, METADATA_FILE, message->data, message->size))
    return false;
  trace->generation = message->generation;
  return true;
}

static bool is_clock_name(const char *name) {
  size_t prefix = strlen(CLOCK_FILE_PREFIX);
  return strncmp(name, CLOCK_FILE_PREFIX, prefix) == 0 &&
         strspn(name + prefix, "0123456789abcdef-") == CLOCK_UUID_LENGTH &&
         !name[prefix + CLOCK_UUID_LENGTH];
}

bool store_clock(struct store *store, const struct frame *message) {
  if (!is_clock_name(message->name))
    return false;
  uint64_t old_size = size_in(store, ".", message->name);
  uint64_t growth = message->size - smaller(old_size, message->size);
  return reserve(store, growth + (old_size ? 0 : FILE_COST), false) &&
         replace_file(store, ".", message->name, message->data, message->size);
}

/* Streams */

void losses_widen(struct losses *losses, uint64_t begin, uint64_t end) {
  losses->begin = losses->end ? smaller(losses->begin, begin) : begin;
  losses->end = larger(losses->end, larger(begin, end));
}

static void write_loss_packet(uint8_t *out, const void *tally, size_t size, uint64_t sequence,
                              struct losses losses) {
  struct packet_head head;
  memcpy(&head, tally, sizeof head);
  bool is_swapped = head.magic != CTF_MAGIC;
  if (is_swapped)
    swap_head(&head);
  head.packet_seq_num = sequence;
  head.timestamp_begin = losses.begin;
  head.timestamp_end = losses.end;
  head.events_discarded = losses.events;
  if (is_swapped)
    swap_head(&head);
  memcpy(out, tally, size);
  memcpy(out, &head, sizeof head);
}

/* The file always has two packets, as readers count from one to the next. */
bool store_losses(struct store *store, struct stored_trace *trace, const void *tally, size_t size,
                  struct losses losses) {
  uint8_t bytes[2 * TALLY_MAX];
  struct packet_facts old = {0};
  int fd = open_in(store, trace->folder, LOSS_FILE, O_RDONLY);
  if (fd >= 0 && pread(fd, bytes, size, (off_t)size) == (ssize_t)size &&
      packet_facts(bytes, size, trace->uuid, &old))
    losses_widen(&losses, old.begin, old.end);
  if (fd >= 0)
    close(fd);
  if (losses.events <= old.discarded && !losses.packets_elsewhere)
    return true;
  write_loss_packet(bytes, tally, size, 0, (struct losses){0, losses.begin, losses.begin, 0});
  write_loss_packet(bytes + size, tally, size, 1 + losses.packets_elsewhere, losses);
  return begin_writing(store, trace) &&
         replace_file(store, trace->folder, LOSS_FILE, bytes, 2 * size);
}

void stream_end_pass(struct stream_end *end, const struct packet_facts *packet) {
  if (packet->sequence != end->next_sequence)
    end->whole_from = packet->sequence;
  end->next_sequence = packet->sequence + 1;
  end->time = packet->end;
  end->events += packet->events;
}

struct stream_end store_resume(struct store *store, struct stored_trace *trace,
                               const char *stream) {
  struct stream_end end = {0};
  int fd = begin_writing(store, trace) ? open_in(store, trace->folder, stream, O_RDWR) : -1;
  if (fd < 0)
    return end;
  uint64_t size = size_in(store, trace->folder, stream), whole = 0;
  uint8_t head[sizeof(struct packet_head)];
  struct packet_facts facts;
  while (pread(fd, head, sizeof head, (off_t)whole) == sizeof head &&
         packet_facts(head, sizeof head, trace->uuid, &facts) && facts.size <= size - whole) {
    whole += facts.size;
    stream_end_pass(&end, &facts);
  }
  if (whole < size && ftruncate(fd, (off_t)whole) != 0)
    refuse(store, strerror(errno));
  close(fd);
  return end;
}

bool store_packet(struct store *store, struct stored_trace *trace, const char *stream,
                  const void *bytes, const struct packet_facts *facts, enum packet_place place) {
  uint64_t size = facts->size;
  bool is_paid_for = place == PLACE_LAST && size <= FILE_COST;
  if (!is_paid_for &&
      !reserve(store, size + (place == PLACE_FIRST ? 2 * FILE_COST : 0), !facts->is_state))
    return false;
  int fd =
      begin_writing(store, trace) ? open_in(store, trace->folder, stream, O_WRONLY | O_CREAT) : -1;
  off_t end = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
  bool done = end >= 0 && write_all(fd, bytes, size);
  if (!done) {
    refuse(store, strerror(errno));
    if (end >= 0 && ftruncate(fd, end) == 0 && !is_paid_for)
      store->used -= size;
  }
  if (fd >= 0)
    close(fd);
  trace->events += done ? facts->events : 0;
  return done;
}

/* Starting */

static DIR *list_folder(const struct store *store, const char *folder) {
  int fd = openat(store->root, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
  return fd < 0 ? NULL : fdopendir(fd);
}

/* Counts a trace of an earlier run, and cuts off what that run left half written. */
static void adopt(struct store *store, const char *folder) {
  uint8_t uuid[17];
  char path[PATH_MAX];
  int fd = open_in(store, folder, RECEIVED_FILE, O_RDONLY);
  ssize_t size = fd < 0 ? 0 : read(fd, uuid, sizeof uuid);
  bool is_ours = size >= 16 && !store_find(store, uuid);
  if (fd >= 0)
    close(fd);
  DIR *files = is_ours ? list_folder(store, folder) : NULL;
  if (!files)
    return;
  struct stored_trace *trace = remember(store, uuid, folder);
  trace->ended = faccessat(store->root, path_of(folder, UNFINISHED_FILE, path), F_OK, 0) != 0;
  /* The packets of another version have another head, and would seem half written. */
  bool may_be_cut = !trace->ended && size > 16 && uuid[16] == FORMAT_VERSION;
  for (const struct dirent *file; (file = readdir(files));) {
    if (may_be_cut && is_stream_name(file->d_name))
      trace->events += store_resume(store, trace, file->d_name).events;
    store->used += FILE_COST + (file->d_name[0] == '.' ? 0 : size_in(store, folder, file->d_name));
  }
  closedir(files);
  store_finish(store, trace);
}

struct store *store_open(const char *path, uint64_t max_size) {
  int root = make_folders(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  const char *cause = root < 0 || faccessat(root, ".", W_OK, AT_EACCESS) != 0 ? strerror(errno)
                      : faccessat(root, METADATA_FILE, F_OK, 0) == 0
                          ? "it is a trace, and readers find no trace inside another"
                          : NULL;
  if (cause) {
    complain("%s: cannot write there: %s; name another folder with -o", path, cause);
    if (root >= 0)
      close(root);
    return NULL;
  }
  struct store *store = must_have(malloc(sizeof *store));
  *store = (struct store){.path = path, .root = root, .max_size = max_size};
  DIR *folders = list_folder(store, ".");
  for (const struct dirent *folder; folders && (folder = readdir(folders));)
    if (folder->d_name[0] != '.')
      adopt(store, folder->d_name);
    else if (is_clock_name(folder->d_name))
      store->used += FILE_COST + size_in(store, ".", folder->d_name);
  if (folders)
    closedir(folders);
  return store;
}

void store_close(struct store *store) {
  tdestroy(store->traces, free);
  close(store->root);
  free(store);
}
