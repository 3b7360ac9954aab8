/* Reads pieces of stream files, and keeps only a few of the files open. */
#include "libctfread/stream/window.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_OPEN_FILES = 32 };

static void close_file(struct window *window) {
  if (!window->is_open)
    return;
  close(window->fd);
  window->is_open = false;
  window->reader->open_files--;
}

void window_switch(struct window *window, const struct stream_file *file) {
  if (window->file == file)
    return;
  close_file(window);
  window->file = file;
  window->length = 0;
}

void window_free(struct window *window) {
  window_switch(window, NULL);
  free(window->data);
  window->data = NULL;
  window->capacity = 0;
}

/* It also shrinks again, once a large event has passed. */
static bool reserve(struct window *window, size_t size) {
  size_t usual = window->reader->window_size;
  if (window->data && size <= window->capacity &&
      window->capacity <= 4 * (size > usual ? size : usual))
    return true;
  free(window->data);
  window->data = malloc(size + LOAD_SLACK);
  window->capacity = window->data ? size : 0;
  return window->data;
}

static bool open_file(struct window *window) {
  if (window->is_open)
    return true;
  window->fd = open(window->file->path, O_RDONLY | O_CLOEXEC);
  window->is_open = window->fd >= 0;
  window->reader->open_files += window->is_open;
  return window->is_open;
}

static bool fill(struct window *window, size_t size) {
  ssize_t got = 1;
  while (window->length < size && got > 0) {
    got = TEMP_FAILURE_RETRY(pread(window->fd, window->data + window->length, size - window->length,
                                   (off_t)(window->offset + window->length)));
    window->length += got > 0 ? got : 0;
  }
  memset(window->data + window->length, 0, LOAD_SLACK);
  int error = got ? errno : ENODATA;
  if (window->reader->open_files > MAX_OPEN_FILES)
    close_file(window);
  errno = error;
  return got >= 0;
}

const uint8_t *window_load(struct window *window, uint64_t offset, size_t size, size_t ahead) {
  if (window->length && offset >= window->offset &&
      offset + size <= window->offset + window->length)
    return window->data + (offset - window->offset);
  uint64_t left = window->file->size - offset;
  size_t wanted = ahead < size ? size : ahead < left ? ahead : left;
  window->offset = offset;
  window->length = 0;
  if (!reserve(window, wanted) || !open_file(window) || !fill(window, wanted))
    return NULL;
  return window->length >= size ? window->data : NULL;
}
