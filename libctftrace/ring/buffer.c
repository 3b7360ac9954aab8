/* Maps the parts of a buffer file, and reserves their memory. */
#include "libctftrace/ring/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/sys.h"

static void *map_part(int fd, unsigned char *whole, uint64_t offset, size_t size, void *at) {
  if (whole)
    return sys_remap(whole + offset, 0, size, MREMAP_MAYMOVE | (at ? MREMAP_FIXED : 0), at);
  return sys_map(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), fd, offset);
}

static bool map_page(struct area *area, int fd, unsigned char *whole, uint64_t offset) {
  *area = (struct area){map_part(fd, whole, offset, page_size(), NULL), page_size()};
  return area->bytes;
}

/* Each part starts as one page. It grows through mremap, which still works after setuid, in a
 * chroot, and with no descriptor to spare. */
bool buffer_map_parts(struct buffer *buffer, int fd, unsigned char *whole, void *head) {
  const struct geometry *geometry = &buffer->geometry;
  buffer->rings = pages_alloc(geometry->ring_limit * sizeof *buffer->rings);
  return buffer->rings && map_page(&buffer->catalog_read, fd, whole, geometry->catalog_offset) &&
         (!head || map_page(&buffer->catalog_write, fd, whole, geometry->catalog_offset)) &&
         map_page(&buffer->next_ring, fd, whole, geometry->rings_offset) &&
         (buffer->header = map_part(fd, whole, 0, HEAD_SIZE, head));
}

/* A second mapping of the head's last page may reach further into the file. */
void *buffer_map_table(const struct buffer *buffer, enum buffer_table table, void *at) {
  size_t page = page_size(), size = buffer->geometry.cells_size, before = page + table * size;
  if (buffer->whole)
    return buffer->whole + HEAD_SIZE + table * size;
  unsigned char *bytes =
      sys_remap((char *)buffer->header + HEAD_SIZE - page, 0, before + size, MREMAP_MAYMOVE, NULL);
  if (!bytes)
    return NULL;
  pages_free(bytes, before);
  void *moved =
      at ? sys_remap(bytes + before, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, at) : NULL;
  return moved ? moved : bytes + before;
}

bool area_grow(struct area *area, size_t size, uint32_t *remapping) {
  if (size <= area->size)
    return true;
  size = round_up(size, LAYOUT_ALIGN);
  ADD(*remapping, 1);
  unsigned char *bytes = sys_remap(area->bytes, area->size, size, MREMAP_MAYMOVE, NULL);
  if (bytes)
    *area = (struct area){bytes, size};
  ADD(*remapping, -1);
  return bytes;
}

/* Splits the first `size` bytes off the one-page area, which moves on by as much. */
static unsigned char *take(struct area *page, size_t size) {
  unsigned char *bytes =
      sys_remap(page->bytes, page->size, size + page->size, MREMAP_MAYMOVE, NULL);
  if (bytes)
    page->bytes = bytes + size;
  return bytes;
}

static bool skip(struct area *page, size_t size, size_t most_at_once) {
  for (size_t step; (step = smaller(size, most_at_once)); size -= step) {
    unsigned char *passed = take(page, step);
    if (!passed)
      return false;
    pages_free(passed, step);
  }
  return true;
}

/* Address space that we take is address space that the host lacks. Under a limit, the rings share
 * a sixteenth of it: each takes an eighth of what is left, and the least size after that. */
static size_t ring_space_allowed(const struct buffer *buffer) {
  const struct geometry *geometry = &buffer->geometry;
  uint64_t share = sys_limit(RLIMIT_AS) / 16, left = share - smaller(share, buffer->ring_space);
  uint64_t least = round_up(geometry->data_offset + 16384, LAYOUT_ALIGN);
  if (!left && buffer->ring_space >= 2 * share)
    return 0;
  return smaller(geometry->ring_stride, larger(left / 8 / LAYOUT_ALIGN * LAYOUT_ALIGN, least));
}

/* Leaves the area's bytes NULL where there is no address space. */
static struct area take_own_ring(struct buffer *buffer) {
  const struct geometry *geometry = &buffer->geometry;
  struct area ring = {NULL, ring_space_allowed(buffer)};
  while (ring.size > geometry->data_offset && !(ring.bytes = take(&buffer->next_ring, ring.size)))
    ring.size = ring.size / 2 / LAYOUT_ALIGN * LAYOUT_ALIGN;
  if (ring.bytes && !skip(&buffer->next_ring, geometry->ring_stride - ring.size, ring.size)) {
    pages_free(buffer->next_ring.bytes, buffer->next_ring.size);
    buffer->next_ring.bytes = NULL;
  }
  return ring;
}

/* A drain maps no more of a ring than its owner has. */
static struct area take_foreign_ring(struct buffer *buffer) {
  const struct geometry *geometry = &buffer->geometry;
  uint64_t used =
      (uint64_t)geometry->data_offset + LOAD(((struct ring *)buffer->next_ring.bytes)->capacity);
  size_t size = smaller(round_up(used, LAYOUT_ALIGN), geometry->ring_stride);
  struct area ring = {take(&buffer->next_ring, geometry->ring_stride), size};
  if (ring.bytes && size < geometry->ring_stride)
    pages_free(ring.bytes + size, geometry->ring_stride - size);
  return ring;
}

static struct area *map_ring(struct buffer *buffer) {
  const struct geometry *geometry = &buffer->geometry;
  uint32_t index = buffer->rings_mapped;
  if (index == geometry->ring_limit)
    return NULL;
  struct area *ring = &buffer->rings[index];
  if (buffer->whole)
    *ring = (struct area){buffer->whole + geometry->rings_offset + index * geometry->ring_stride,
                          geometry->ring_stride};
  else if (buffer->next_ring.bytes)
    *ring = buffer->budget ? take_own_ring(buffer) : take_foreign_ring(buffer);
  if (!ring->bytes)
    return NULL;
  buffer->ring_space += ring->size;
  STORE_RELEASE(buffer->rings_mapped, index + 1);
  return ring;
}

struct area *buffer_map_ring(struct buffer *buffer) {
  ADD(buffer->remapping, 1);
  struct area *ring = map_ring(buffer);
  ADD(buffer->remapping, -1);
  return ring;
}

uint32_t buffer_ring_count(struct buffer *buffer) {
  uint32_t ready = LOAD_ACQUIRE(buffer->header->ring_count);
  bool outside = !buffer->budget;
  while (outside && buffer->rings_mapped < ready && buffer_map_ring(buffer))
    continue;
  return smaller(ready, LOAD_ACQUIRE(buffer->rings_mapped));
}

bool buffer_reserve(struct buffer_header *header, struct budget *budget, void *bytes, size_t size,
                    enum need need) {
  uint64_t limit = LOAD(budget->limit);
  if (ADD(budget->used, size) > limit - (need == NEED_GROWTH ? limit / 4 : 0) ||
      !pages_populate(bytes, size)) {
    ADD(budget->used, -(uint64_t)size);
    return false;
  }
  ADD(header->reserved, size);
  return true;
}

bool buffer_reserve_slots(struct buffer *buffer, uint32_t count) {
  uint64_t size = round_up(count * sizeof(struct ctftrace_slot), page_size());
  if (size <= buffer->head_reserved)
    return true;
  if (!buffer_reserve(buffer->header, buffer->budget,
                      (char *)buffer_slots(buffer->header) + buffer->head_reserved,
                      size - buffer->head_reserved, NEED_ESSENTIAL))
    return false;
  buffer->head_reserved = size;
  return true;
}

void buffer_unmap(struct buffer *buffer, bool and_rings) {
  if (!buffer->whole) {
    for (uint32_t i = 0; and_rings && i < buffer->rings_mapped; i++)
      pages_free(buffer->rings[i].bytes, buffer->rings[i].size);
    pages_free(buffer->catalog_read.bytes, buffer->catalog_read.size);
    pages_free(buffer->catalog_write.bytes, buffer->catalog_write.size);
    pages_free(buffer->next_ring.bytes, buffer->next_ring.size);
  }
  pages_free(buffer->rings, buffer->geometry.ring_limit * sizeof *buffer->rings);
  buffer->catalog_read = buffer->catalog_write = buffer->next_ring = (struct area){0};
  buffer->rings = NULL;
  STORE(buffer->rings_mapped, 0);
}

void segment_remove(int segment) {
  sys_call(SYS_shmctl, segment, IPC_RMID, NULL);
}

int segment_key(uint64_t directory_id, unsigned variant) {
  return (int)(0x40000000 | (directory_id & 0x3ffff000) | (variant & 0xfff));
}

void *segment_attach(int segment) {
  long address = sys_call(SYS_shmat, segment, NULL, 0);
  return address < 0 && address > -4096 ? NULL : (void *)address;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
  return hash ^ hash >> 29;
}

uint64_t directory_id(const char *path) {
  struct statx status = {0};
  uint64_t id = 1;
  if (sys_call(SYS_statx, AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) != 0) {
    while (*path)
      id = mix(id, (unsigned char)*path++);
    return id | 1;
  }
  id = mix(id, status.stx_ino);
  /* Inode numbers are soon used again, and a container's mounts get new device numbers. */
  if (status.stx_mask & STATX_BTIME)
    return mix(mix(id, status.stx_btime.tv_sec), status.stx_btime.tv_nsec) | 1;
  return mix(mix(id, status.stx_dev_major), status.stx_dev_minor) | 1;
}
