/* Makes a process's buffer, in the best kind of memory that its limits allow. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/statfs.h>

#include "common/base/sys.h"
#include "libctftrace/ring/buffer.h"

enum { MIB = 1024 * 1024, FEWEST_RINGS = 256 };

static uint64_t file_size(const struct geometry *geometry) {
  /* The page that buffer_map_ring() keeps ahead must exist too. */
  return geometry->rings_offset + geometry->ring_limit * geometry->ring_stride + LAYOUT_ALIGN;
}

static struct geometry plan(const struct settings *settings, uint64_t most_bytes) {
  /* Address space that we take is address space that the host lacks. */
  uint64_t ring_size = smaller(settings->buffer, larger(sys_limit(RLIMIT_AS) / 256, 65536));
  struct geometry geometry = {.catalog_offset = HEAD_SIZE};
  geometry.block_size = smaller(larger(ring_size / 16 / 8 * 8, 512), BLOCK_MAX);
  geometry.block_count = ring_size / geometry.block_size;
  uint32_t packet_size = geometry.block_size;
  if (settings->packet_limit)
    packet_size = smaller(packet_size, larger(settings->packet_limit, 512));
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

/* Half of what is free: the host and other processes need shared memory too. */
static uint64_t budget_of(int fd) {
  struct statfs64 status = {0};
#ifdef SYS_fstatfs64
  long error = sys_call(SYS_fstatfs64, fd, sizeof status, &status);
#else
  long error = sys_call(SYS_fstatfs, fd, &status);
#endif
  return error || !status.f_blocks ? UINT64_MAX : (uint64_t)status.f_bavail * status.f_bsize / 2;
}

/* On failure the head is ordinary memory again, which sites can go on reading. */
static int map_and_reserve(struct buffer *buffer, int fd, unsigned char *whole, void *head) {
  if (buffer_map_parts(buffer, fd, whole, head) &&
      buffer_reserve(buffer->header, head, sizeof *buffer->header))
    return 0;
  buffer_unmap(buffer, false);
  sys_map(head, HEAD_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  return -ENOSPC;
}

static int open_locked(const char *path) {
  int fd = sys_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, 0600);
  if (fd < 0)
    return fd;
  sys_call(SYS_fchmod, fd, 0600);
  /* Until it is locked the file looks abandoned, and a recovery may remove it. */
  int error = lock_byte(fd, F_OFD_SETLK, LOCK_OWNER);
  if (!error && sys_call(SYS_faccessat, AT_FDCWD, path, F_OK) == -ENOENT)
    error = -EAGAIN;
  if (!error)
    return fd;
  sys_call(SYS_unlinkat, AT_FDCWD, path, 0);
  sys_close(&fd);
  return error;
}

static int create_file(struct buffer *buffer, void *head, const struct settings *settings,
                       uint64_t directory_id) {
  buffer->geometry = plan(settings, sys_limit(RLIMIT_FSIZE));
  if (buffer->geometry.ring_limit < FEWEST_RINGS)
    return -EFBIG;
  int fd = -EAGAIN;
  for (int attempt = 0; attempt < 8 && (fd == -EAGAIN || fd == -EEXIST); attempt++) {
    char path[96];
    uint32_t unique;
    sys_random(&unique, sizeof unique);
    format_into(buffer->name, sizeof buffer->name, SHARED_FILE_PREFIX "%016llx-%ld-%08x",
                (unsigned long long)directory_id, sys_call(SYS_getpid), unique);
    format_into(path, sizeof path, SHARED_MEMORY_DIR "/%s", buffer->name);
    fd = open_locked(path);
  }
  if (fd < 0)
    return fd;
  buffer->budget = budget_of(fd);
  int error = buffer->budget < 65536 ? -ENOSPC : sys_truncate(fd, file_size(&buffer->geometry));
  if (!error)
    error = map_and_reserve(buffer, fd, NULL, head);
  if (error)
    buffer_remove(buffer, -1);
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
static int create_whole(struct buffer *buffer, void *head, const struct settings *settings,
                        uint64_t directory_id) {
  for (uint64_t most = smaller(SIZE_MAX / 8, (uint64_t)16384 * MIB);; most /= 4) {
    buffer->geometry = plan(settings, most);
    if (!buffer->geometry.ring_limit)
      return -ENOMEM;
    size_t size = file_size(&buffer->geometry);
    unsigned char *whole = buffer->backing == BACKING_SYSV
                               ? create_segment(buffer, size, directory_id)
                               : sys_map(NULL, size, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int error = whole ? map_and_reserve(buffer, -1, whole, head) : -ENOMEM;
    pages_free(whole, size);
    if (!error)
      return 0;
    buffer_remove(buffer, -1);
  }
}

int buffer_create(struct buffer *buffer, void *head, const struct settings *settings,
                  uint64_t directory_id, bool may_be_file, bool may_be_private) {
  const struct buffer blank = {.fd = -1, .segment = -1, .budget = UINT64_MAX};
  *buffer = blank;
  int error = may_be_file ? create_file(buffer, head, settings, directory_id) : -ENOENT;
  for (enum backing backing = BACKING_SYSV; error && backing <= BACKING_PRIVATE; backing++) {
    *buffer = blank;
    buffer->backing = backing;
    buffer->file_error = error;
    if ((backing == BACKING_SYSV || may_be_private) &&
        create_whole(buffer, head, settings, directory_id) == 0)
      error = 0;
  }
  if (error)
    return error;
  buffer->header->version = BUFFER_VERSION;
  buffer->header->geometry = buffer->geometry;
  buffer->header->directory_id = directory_id;
  return 0;
}

void buffer_publish(struct buffer *buffer) {
  STORE_RELEASE(buffer->header->magic, BUFFER_MAGIC);
}
