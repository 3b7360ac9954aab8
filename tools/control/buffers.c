/* Opens each recording, and each buffer in it; see buffers.h. */
#include "tools/control/buffers.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/sys.h"

struct walk {
  uint64_t directory_id;
  const struct recording *recording;
  buffer_visitor *visit;
  void *context;
};

static bool visit_file(int dir, const char *name, void *context) {
  const struct walk *walk = context;
  char path[RECORDING_PATH_SIZE + 256];
  struct found_buffer found = {.recording = walk->recording, .name = path};
  int fd = isdigit(*name) ? sys_open(dir, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0) : -1;
  snprintf(path, sizeof path, "%s/%s", walk->recording->path, name);
  found.name +=
      strncmp(path, SHARED_MEMORY_DIR "/", sizeof SHARED_MEMORY_DIR) ? 0 : sizeof SHARED_MEMORY_DIR;
  found.lives = fd >= 0 && file_owner_lives(fd);
  if (fd >= 0 && !buffer_open_file(&found.buffer, fd) && !walk->visit(&found, walk->context))
    buffer_close(&found.buffer);
  sys_close(&fd);
  return true;
}

static void visit_segment(int segment, uint32_t user, void *context) {
  (void)user;
  const struct walk *walk = context;
  char name[40];
  struct found_buffer found = {.recording = walk->recording, .name = name};
  snprintf(name, sizeof name, "System V segment %d", segment);
  if (buffer_open_segment(&found.buffer, segment))
    return;
  const struct buffer_header *header = found.buffer.header;
  found.lives = segment_owner_lives(segment);
  bool belongs = walk->recording ? header->token == walk->recording->config->token
                                 : header->is_alone && (!walk->directory_id ||
                                                        header->directory_id == walk->directory_id);
  if (!belongs || !walk->visit(&found, walk->context))
    buffer_close(&found.buffer);
}

int recording_visit(const char *path, buffer_visitor *visit, void *context) {
  struct recording recording = {0};
  struct walk walk = {0, &recording, visit, context};
  int error = recording_open(&recording, path, ACCESS_LOOK);
  if (!error)
    sys_list(AT_FDCWD, path, visit_file, &walk);
  if (!error && LOAD(recording.page->segments))
    segments_find(recording.config->directory_id, visit_segment, &walk);
  recording_unmap(&recording);
  return error;
}

static void visit_recording(const char *path, void *context) {
  const struct walk *walk = context;
  recording_visit(path, walk->visit, walk->context);
}

void segments_visit(uint64_t directory_id, buffer_visitor *visit, void *context) {
  segments_find(directory_id, visit_segment, &(struct walk){directory_id, NULL, visit, context});
}

void buffers_visit(uint64_t directory_id, const char *output, buffer_visitor *visit,
                   void *context) {
  struct walk walk = {directory_id, NULL, visit, context};
  recordings_find(directory_id, output, visit_recording, &walk);
  segments_visit(directory_id, visit, context);
}
