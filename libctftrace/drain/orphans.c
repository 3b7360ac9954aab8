/* Finishes the traces of dead processes, so that a crash loop cannot fill shared memory. */
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"

struct sweep {
  const char *output, *own_name;
  uint64_t directory_id;
  unsigned alive;
  struct buffer buffer;
  struct drain drain;
};

static void finish_if_dead(struct buffer_address address, void *context) {
  struct sweep *sweep = context;
  struct buffer *buffer = &sweep->buffer;
  if ((address.name && !strcmp(address.name, sweep->own_name)) ||
      buffer_open(buffer, address, true))
    return;
  if (buffer_owner_lives(buffer)) {
    sweep->alive++;
  } else if (buffer->header->directory_id == sweep->directory_id &&
             !buffer->header->settings.packing && !launcher_will_finish(buffer->header) &&
             buffer_claim(buffer)) {
    sweep->drain = (struct drain){.buffer = buffer, .output = sweep->output, .complained = true};
    drain_init(&sweep->drain);
    drain_finish(&sweep->drain, DIED_UNSEEN);
    drain_park(&sweep->drain);
    drain_free(&sweep->drain);
  }
  buffer_close(buffer);
}

unsigned orphans_finish(const char *output, uint64_t directory_id, const char *own_name) {
  /* Not on the stack, which may be a small one of the host's. */
  struct sweep *sweep = pages_alloc(sizeof *sweep);
  if (!sweep)
    return 0;
  sweep->output = output;
  sweep->own_name = own_name;
  sweep->directory_id = directory_id;
  buffers_find(directory_id, finish_if_dead, sweep);
  unsigned alive = sweep->alive;
  pages_free(sweep, sizeof *sweep);
  return alive;
}
