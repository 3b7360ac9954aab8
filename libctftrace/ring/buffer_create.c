/* Makes a process's buffer, as large as its limits allow. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "common/base/sys.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/ring/file_lock.h"

enum { MIB = 1024 * 1024, FEWEST_RINGS = 256 };

static uint64_t file_size(const struct geometry *geometry) {
  /* The page that buffer_map_ring() keeps ahead must exist too. */
  return geometry->rings_offset + geometry->ring_limit * geometry->ring_stride + LAYOUT_ALIGN;
}

static struct geometry plan(const struct buffer_order *order, uint64_t most_bytes) {
  uint64_t space = sys_limit(RLIMIT_AS);
  uint64_t ring_size = smaller(order->ring_size, larger(space / 256, 65536));
  uint64_t for_cells = smaller(smaller(most_bytes, space) / 256, 8 * MIB);
  struct geometry geometry = {.cells_size = for_cells / LAYOUT_ALIGN * LAYOUT_ALIGN};
  geometry.catalog_offset = HEAD_SIZE + BUFFER_TABLES * geometry.cells_size;
  geometry.block_size = smaller(larger(ring_size / 16 / 8 * 8, 512), BLOCK_MAX);
  geometry.block_count = ring_size / geometry.block_size;
  uint32_t packet_size = geometry.block_size;
  if (order->packet_limit)
    packet_size = smaller(packet_size, larger(order->packet_limit, 512));
  geometry.packet_slots = smaller(larger(2 * ring_size / packet_size, 220), 65536);
  geometry.data_offset =
      round_up(sizeof(struct ring) + geometry.packet_slots * sizeof(struct ring_packet), 4096);
  geometry.ring_stride = round_up(geometry.data_offset + ring_size, LAYOUT_ALIGN);
  geometry.catalog_size = smaller(round_up(most_bytes / 8 + 1, LAYOUT_ALIGN), 128 * MIB);
  geometry.rings_offset = geometry.catalog_offset + geometry.catalog_size;
  if (most_bytes > file_size(&geometry))
    geometry.ring_limit =
        smaller((most_bytes - file_size(&geometry)) / geometry.ring_stride, RING_LIMIT);
  return geometry;
}

/* On failure the head is ordinary memory again, which sites can go on reading. */
static int map_and_reserve(struct buffer *buffer, int fd, unsigned char *whole, void *head) {
  if (buffer_map_parts(buffer, fd, whole, head) &&
      buffer_reserve(buffer->header, buffer->budget, head, round_up(sizeof *buffer->header, 4096),
                     NEED_ESSENTIAL))
    return 0;
  buffer_unmap(buffer, false);
  pages_replace(head, HEAD_SIZE);
  return -ENOSPC;
}

static int create_file(struct buffer *buffer, const struct buffer_order *order) {
  buffer->geometry = plan(order, sys_limit(RLIMIT_FSIZE));
  if (buffer->geometry.ring_limit < FEWEST_RINGS)
    return -EFBIG;
  int fd = sys_create(AT_FDCWD, order->path, O_RDWR | O_EXCL);
  if (fd < 0)
    return fd;
  /* The lock says that the owner lives. Pids would say nothing across exec and containers. */
  int error = lock_byte(fd, F_OFD_SETLKW, F_WRLCK, 0);
  if (!error)
    error = sys_truncate(fd, file_size(&buffer->geometry));
  if (!error)
    error = map_and_reserve(buffer, fd, NULL, order->head);
  if (error)
    sys_call(SYS_unlinkat, AT_FDCWD, order->path, 0);
  sys_close(&fd);
  return error;
}

static unsigned char *create_segment(struct buffer *buffer, size_t size, uint64_t directory_id) {
  /* A sandbox might let us make a segment, and then not remove it. */
  if (sys_call(SYS_shmctl, -1, IPC_RMID, NULL) != -EINVAL)
    return NULL;
  unsigned variant;
  sys_random(&variant, sizeof variant);
  buffer->segment = -EEXIST;
  for (int attempt = 0; attempt < 4096 && buffer->segment == -EEXIST; attempt++)
    buffer->segment = (int)sys_call(SYS_shmget, segment_key(directory_id, variant++), size,
                                    IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600);
  return buffer->segment < 0 ? NULL : segment_attach(buffer->segment);
}

/* These kinds can only be mapped whole at first, so they are as large as address space allows. */
static int create_whole(struct buffer *buffer, const struct buffer_order *order) {
  uint64_t most = smaller(smaller(SIZE_MAX, sys_limit(RLIMIT_AS)) / 8, (uint64_t)16384 * MIB);
  for (;; most /= 4) {
    buffer->geometry = plan(order, most);
    if (!buffer->geometry.ring_limit)
      return -ENOMEM;
    size_t size = file_size(&buffer->geometry);
    unsigned char *whole = buffer->backing == BACKING_SYSV
                               ? create_segment(buffer, size, order->directory_id)
                               : sys_map(NULL, size, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int error = whole ? map_and_reserve(buffer, -1, whole, order->head) : -ENOMEM;
    pages_free(whole, size);
    if (!error)
      return 0;
    if (buffer->segment >= 0)
      segment_remove(buffer->segment);
    buffer->segment = -1;
  }
}

int buffer_create(struct buffer *buffer, const struct buffer_order *order) {
  *buffer = (struct buffer){.backing = order->backing, .segment = -1, .budget = order->budget};
  int error =
      order->backing == BACKING_FILE ? create_file(buffer, order) : create_whole(buffer, order);
  if (error)
    return error;
  buffer->header->version = FORMAT_VERSION;
  buffer->header->geometry = buffer->geometry;
  buffer->header->directory_id = order->directory_id;
  return 0;
}

void buffer_publish(struct buffer *buffer) {
  STORE_RELEASE(buffer->header->magic, BUFFER_MAGIC);
}
