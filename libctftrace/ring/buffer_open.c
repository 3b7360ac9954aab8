/* Finds and opens the buffers of other processes, whose contents may be anything. */
#include <errno.h>
#include <fcntl.h>
#include <linux/shm.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "libctftrace/ring/buffer.h"

struct search {
  char prefix[32];
  void (*visit)(struct buffer_address, void *context);
  void *context;
};

static bool visit_name(int dir, const char *name, void *context) {
  (void)dir;
  struct search *search = context;
  if (!strncmp(name, search->prefix, strlen(search->prefix)) && strlen(name) < 64 &&
      !strstr(name, PAGE_INFIX))
    search->visit((struct buffer_address){name, -1}, search->context);
  return true;
}

void buffers_find(uint64_t directory_id, void (*visit)(struct buffer_address, void *context),
                  void *context) {
  struct search search = {SHARED_FILE_PREFIX, visit, context};
  if (directory_id)
    format_into(search.prefix, sizeof search.prefix, SHARED_FILE_PREFIX "%016llx-",
                (unsigned long long)directory_id);
  sys_list(AT_FDCWD, SHARED_MEMORY_DIR, visit_name, &search);

  struct shm_info totals = {0};
  long last = sys_call(SYS_shmctl, 0, SHM_INFO, &totals);
  for (long index = 0; totals.used_ids && index <= last; index++) {
    struct shmid64_ds status = {0};
    int segment = (int)sys_call(SYS_shmctl, index, SHM_STAT, &status);
    int key = status.shm_perm.key;
    if (segment >= 0 && status.shm_segsz > HEAD_SIZE &&
        key == segment_key(directory_id ? directory_id : (unsigned)key, key))
      visit((struct buffer_address){NULL, segment}, context);
  }
}

static bool geometry_fits(const struct geometry *g, uint64_t size) {
  uint64_t data_size = (uint64_t)g->block_size * g->block_count;
  return g->catalog_offset == HEAD_SIZE && g->catalog_size && g->catalog_size <= 1U << 30 &&
         g->rings_offset == g->catalog_offset + g->catalog_size &&
         g->rings_offset % LAYOUT_ALIGN == 0 && g->ring_stride % LAYOUT_ALIGN == 0 &&
         g->ring_stride <= 2ULL * BUFFER_MAX && g->ring_limit && g->ring_limit <= RING_LIMIT &&
         g->packet_slots &&
         g->data_offset >=
             sizeof(struct ring) + g->packet_slots * (uint64_t)sizeof(struct ring_packet) &&
         g->data_offset + data_size <= g->ring_stride &&
         g->rings_offset + g->ring_limit * g->ring_stride < size;
}

/* The first bytes of a header. */
struct preface {
  uint64_t magic;
  uint32_t version, external;
  struct geometry geometry;
};

static int check(struct buffer *buffer, const struct preface *preface, uint64_t size) {
  if (!preface->magic)
    return -EAGAIN;
  if (preface->magic != BUFFER_MAGIC)
    return -EBADMSG;
  if (preface->version != BUFFER_VERSION)
    return -EPROTONOSUPPORT;
  buffer->geometry = preface->geometry;
  return geometry_fits(&buffer->geometry, size) ? 0 : -EBADMSG;
}

/* Reading through the descriptor cannot fault, as touching a hole in full memory would. */
static int map_file(struct buffer *buffer) {
  struct preface preface = {0};
  struct iovec part = {&preface, sizeof preface.magic};
  sys_call(SYS_preadv, buffer->fd, &part, 1, 0, 0);
  part.iov_len = preface.magic ? sizeof preface : 0;
  sys_call(SYS_preadv, buffer->fd, &part, 1, 0, 0);
  int64_t size = sys_file_size(buffer->fd);
  int error = size < 0 ? (int)size : check(buffer, &preface, size);
  return error ? error : buffer_map_parts(buffer, buffer->fd, NULL, NULL) ? 0 : -ENOMEM;
}

int buffer_open_fd(struct buffer *buffer, int fd) {
  *buffer = (struct buffer){.fd = fd};
  int error = map_file(buffer);
  if (error)
    buffer_close(buffer);
  return error;
}

static int open_file(struct buffer *buffer, const char *name, bool only_own) {
  char path[96];
  struct statx status = {0};
  format_into(buffer->name, sizeof buffer->name, "%s", name);
  format_into(path, sizeof path, SHARED_MEMORY_DIR "/%s", name);
  buffer->fd = sys_open(AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
  if (buffer->fd < 0)
    return buffer->fd;
  if (only_own && sys_call(SYS_statx, buffer->fd, "", AT_EMPTY_PATH, STATX_UID, &status) == 0 &&
      status.stx_uid != sys_user())
    return -EACCES;
  int error = map_file(buffer);
  if (error != -EAGAIN || lock_byte(buffer->fd, F_OFD_SETLK, LOCK_OWNER) != 0)
    return error;
  /* It may have been completed, and its owner have died, since the first look. */
  error = map_file(buffer);
  if (error != -EAGAIN)
    return error;
  buffer_remove(buffer, -1);
  return -ESTALE;
}

static int open_segment(struct buffer *buffer, int segment, bool only_own) {
  struct shmid64_ds status = {0};
  buffer->backing = BACKING_SYSV;
  buffer->segment = segment;
  format_into(buffer->name, sizeof buffer->name, "System V segment %d", segment);
  long error = sys_call(SYS_shmctl, segment, IPC_STAT, &status);
  if (error || (only_own && status.shm_perm.uid != sys_user()))
    return -EACCES;
  if (!(buffer->whole = segment_attach(segment)))
    return -ENOMEM;
  buffer->header = (struct buffer_header *)buffer->whole;
  struct preface preface = {LOAD_ACQUIRE(buffer->header->magic), buffer->header->version, 0,
                            buffer->header->geometry};
  /* Keys are anybody's: without our mark, the segment is not ours to remove. */
  if ((error = check(buffer, &preface, status.shm_segsz)))
    return preface.magic == BUFFER_MAGIC ? (int)error : -ENOENT;
  buffer->catalog_read =
      (struct area){buffer->whole + buffer->geometry.catalog_offset, buffer->geometry.catalog_size};
  buffer->rings = pages_alloc(buffer->geometry.ring_limit * sizeof *buffer->rings);
  return buffer->rings ? 0 : -ENOMEM;
}

int buffer_open(struct buffer *buffer, struct buffer_address address, bool only_own) {
  *buffer = (struct buffer){.fd = -1};
  int error = address.name ? open_file(buffer, address.name, only_own)
                           : open_segment(buffer, address.segment, only_own);
  if (error)
    buffer_close(buffer);
  return error;
}

void buffer_close(struct buffer *buffer) {
  buffer_unmap(buffer, true);
  if (buffer->whole)
    sys_call(SYS_shmdt, buffer->whole);
  else
    pages_free(buffer->header, HEAD_SIZE);
  sys_close(&buffer->fd);
  buffer->header = NULL;
  buffer->whole = NULL;
}

/* Any other attachment of a segment counts as life, which also keeps two drains apart. */
bool buffer_owner_lives(const struct buffer *buffer) {
  struct shmid64_ds status = {0};
  if (buffer->backing == BACKING_FILE)
    return lock_byte(buffer->fd, F_OFD_GETLK, LOCK_OWNER) != 0;
  return sys_call(SYS_shmctl, buffer->segment, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

bool buffer_claim(const struct buffer *buffer) {
  return buffer->backing != BACKING_FILE || lock_byte(buffer->fd, F_OFD_SETLK, LOCK_DRAIN) == 0;
}
