/* The parts of a stream follow the bits of a binary counter. Snapshot N after the first takes the
 * parts of N - 1 that N's bits keep, and joins the others into its own part, N. So a stream has few
 * parts, and each byte is copied only a few times. */
#include "libctftrace/drain/reuse.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "libctftrace/drain/disk.h"
#include "libctftrace/drain/stream.h"

bool reuse_is_worthwhile(const struct drain *drain) {
  enum { LEAST_BYTES = 8192, MOST_STREAMS = 32 };
  const struct trace *trace = &drain->journal->trace;
  return !drain_sends(drain) && trace->bytes >= LEAST_BYTES && trace->stream_count <= MOST_STREAMS;
}

/* Appends a part to `*to`, which it makes where that is -1. Returns the part's size. */
static int64_t join(int last, const char *name, int folder, const char *joined, int *to) {
  int from = sys_open(last, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
  int64_t size = 0;
  long got = from;
  if (from >= 0 && *to < 0)
    got = *to = sys_create(folder, joined, O_WRONLY | O_EXCL);
  while (got >= 0 && (got = sys_call(SYS_sendfile, *to, from, NULL, 1 << 30)) > 0)
    size += got;
  sys_close(&from);
  return got < 0 ? got : size;
}

/* Returns the bytes that the stream has. A part is absent where nothing was new. */
static int64_t reuse_stream(struct stream_state *state, int last, int folder, uint32_t number) {
  struct stream_state old = *state;
  char name[48], joined[48];
  int to = -1;
  int64_t total = 0;
  state->part = number;
  state->file_size = 0;
  stream_file_name(state, joined);
  for (int bit = 32; bit >= 0 && total >= 0; bit--) {
    if (bit < 32 && !((number - 1) >> bit & 1))
      continue;
    old.part = bit == 32 ? 0 : (number - 1) >> bit << bit;
    stream_file_name(&old, name);
    struct statx status = {0};
    bool is_kept = old.part <= (number & (number - 1));
    int64_t size = is_kept ? sys_call(SYS_linkat, last, name, folder, name, 0)
                           : join(last, name, folder, joined, &to);
    if (is_kept && !size && !(size = sys_call(SYS_statx, folder, name, 0, STATX_SIZE, &status)))
      size = (int64_t)status.stx_size;
    total = size >= 0 ? total + size : size == -ENOENT ? total : size;
    state->file_size += !is_kept && size > 0 ? size : 0;
  }
  sys_close(&to);
  return total;
}

static bool remove_file(int dir, const char *name, void *context) {
  (void)context;
  sys_call(SYS_unlinkat, dir, name, 0);
  return true;
}

bool reuse_files(struct drain *drain, const char *last, int folder) {
  struct journal *journal = drain->journal;
  struct trace *trace = &journal->trace;
  bool is_allowed = !strchr(last, '/') && disk_allowance(folder) > trace->bytes &&
                    sys_limit(RLIMIT_FSIZE) > trace->bytes;
  int from =
      is_allowed ? sys_open(drain->output_fd, last, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0) : -1;
  int64_t total = from < 0 ? -1 : 0;
  for (uint32_t i = 0; i < trace->stream_count && total >= 0; i++) {
    struct stream_state *state = &journal->streams[i].copy[journal->streams[i].current & 1];
    int64_t size = reuse_stream(state, from, folder, trace->links + 1);
    total = size < 0 ? size : total + size;
    ADD(journal->unpruned, state->file_size);
  }
  sys_close(&from);
  /* Someone may have changed the last snapshot. */
  if (total != (int64_t)trace->bytes) {
    sys_list(folder, ".", remove_file, NULL);
    return false;
  }
  trace->links++;
  trace->frequency = 0;
  uuid_make(trace->uuid);
  return true;
}
