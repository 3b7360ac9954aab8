/* Finds and opens the buffers of other processes, whose contents may be anything. */
#include <errno.h>
#include <fcntl.h>
#include <linux/shm.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/ring/file_lock.h"

void segments_find(uint64_t directory_id, void (*visit)(int segment, uint32_t user, void *context),
                   void *context) {
  struct shm_info totals = {0};
  long last = sys_call(SYS_shmctl, 0, SHM_INFO, &totals);
  /* gVisor returns 0 here and for SHM_STAT. It takes ids for indexes, and gives the highest as the
   * number in use. */
  last = last ? last : totals.used_ids;
  for (long index = 0; totals.used_ids && index <= last; index++) {
    struct shmid64_ds status = {0};
    int segment = (int)sys_call(SYS_shmctl, index, SHM_STAT, &status);
    segment = segment ? segment : (int)index;
    int key = status.shm_perm.key;
    if (segment >= 0 && status.shm_segsz > HEAD_SIZE &&
        key == segment_key(directory_id ? directory_id : (unsigned)key, key))
      visit(segment, status.shm_perm.uid, context);
  }
}

static bool geometry_fits(const struct geometry *g, uint64_t size) {
  uint64_t data_size = (uint64_t)g->block_size * g->block_count;
  return g->catalog_offset == (uint64_t)HEAD_SIZE + (uint64_t)BUFFER_TABLES * g->cells_size &&
         g->cells_size % LAYOUT_ALIGN == 0 && g->catalog_size && g->catalog_size <= 1U << 30 &&
         g->rings_offset == g->catalog_offset + g->catalog_size &&
         g->rings_offset % LAYOUT_ALIGN == 0 && g->ring_stride % LAYOUT_ALIGN == 0 &&
         g->ring_stride <= 2ULL * BUFFER_MAX && g->ring_limit && g->ring_limit <= RING_LIMIT &&
         g->packet_slots && g->data_offset % 8 == 0 &&
         g->data_offset >=
             sizeof(struct ring) + g->packet_slots * (uint64_t)sizeof(struct ring_packet) &&
         g->data_offset + data_size <= g->ring_stride &&
         g->rings_offset + g->ring_limit * g->ring_stride < size;
}

/* The first bytes of a header. */
struct preface {
  uint64_t magic;
  uint32_t version, serial;
  struct geometry geometry;
};

static int check(struct buffer *buffer, const struct preface *preface, uint64_t size) {
  if (!preface->magic)
    return -EAGAIN;
  if (preface->magic != BUFFER_MAGIC)
    return -EBADMSG;
  if (preface->version != FORMAT_VERSION)
    return -EPROTONOSUPPORT;
  buffer->geometry = preface->geometry;
  return geometry_fits(&buffer->geometry, size) ? 0 : -EBADMSG;
}

/* Reading through the descriptor cannot fault, as touching a hole in full memory would. */
int buffer_open_file(struct buffer *buffer, int fd) {
  *buffer = (struct buffer){.segment = -1};
  struct preface preface = {0};
  struct iovec part = {&preface, sizeof preface.magic};
  sys_call(SYS_preadv, fd, &part, 1, 0, 0);
  part.iov_len = preface.magic ? sizeof preface : 0;
  sys_call(SYS_preadv, fd, &part, 1, 0, 0);
  int64_t size = sys_file_size(fd);
  int error = size < 0 ? (int)size : check(buffer, &preface, size);
  if (!error && !buffer_map_parts(buffer, fd, NULL, NULL))
    error = -ENOMEM;
  if (error)
    buffer_close(buffer);
  return error;
}

static int attach(struct buffer *buffer) {
  struct shmid64_ds status = {0};
  long error = sys_call(SYS_shmctl, buffer->segment, IPC_STAT, &status);
  if (error)
    return error == -EINVAL || error == -EIDRM ? -ENOENT : (int)error;
  if (!(buffer->whole = segment_attach(buffer->segment)))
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

int buffer_open_segment(struct buffer *buffer, int segment) {
  *buffer = (struct buffer){.backing = BACKING_SYSV, .segment = segment};
  int error = attach(buffer);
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
  buffer->header = NULL;
  buffer->whole = NULL;
}

bool file_owner_lives(int fd) {
  return lock_byte(fd, F_OFD_GETLK, F_RDLCK, 0) != F_UNLCK;
}

bool segment_owner_lives(int segment) {
  struct shmid64_ds status = {0};
  return sys_call(SYS_shmctl, segment, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}
