/* Makes, reopens and removes the folders of traces. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "common/base/sys.h"
#include "libctftrace/ctf/metadata.h"
#include "libctftrace/drain/inside.h"
#include "libctftrace/session/requests.h"

int output_open(struct drain *drain) {
  if (drain->output_fd >= 0 || drain_sends(drain))
    return 0;
  drain->output_fd = sys_open(AT_FDCWD, drain->output, O_PATH | O_DIRECTORY, 0);
  return drain->output_fd < 0 ? drain->output_fd : 0;
}

void folder_stem(const struct drain *drain, struct text *name) {
  char program[NAME_SIZE];
  copy_shared_text(program, drain->header->process.name, sizeof program);
  text_add_file_name(name, program);
  text_format(name, "-%u", drain->header->process.pid);
}

/* The name is in the buffer before the folder exists, so that a drain killed in between leaves
 * nothing that the next cannot find. */
static int make_folder(struct drain *drain) {
  struct buffer_header *header = drain->header;
  struct folder *folder = &drain->folder;
  struct text name = text_in(folder->name, sizeof folder->name);
  folder_stem(drain, &name);
  uuid_make(header->trace_uuid);
  size_t stem = name.length;
  for (unsigned attempt = 2;; attempt++) {
    bool tried = !strncmp(header->folder, folder->name, sizeof header->folder);
    if (tried && !drain_sends(drain))
      sys_call(SYS_unlinkat, drain->output_fd, folder->name, AT_REMOVEDIR);
    memcpy(header->folder, folder->name, sizeof header->folder);
    long error = drain_sends(drain) ? 0 : sys_make_directory(drain->output_fd, folder->name);
    if (error != -EEXIST) {
      STORE_RELEASE(header->folder_made, !error);
      return (int)error;
    }
    text_cut(&name, stem);
    text_format(&name, ".%u", attempt);
  }
}

int folder_open(struct drain *drain) {
  struct folder *folder = &drain->folder;
  if (folder->fd >= 0 || (drain_sends(drain) && folder->name[0]))
    return 0;
  int error = output_open(drain);
  if (error)
    return error;
  copy_shared_text(folder->name, drain->header->folder, sizeof folder->name);
  bool sound = folder->name[0] && folder->name[0] != '.' && !strchr(folder->name, '/');
  if ((!drain->header->folder_made || !sound) && (error = make_folder(drain)))
    return error;
  memcpy(folder->uuid, drain->header->trace_uuid, sizeof folder->uuid);
  if (drain_sends(drain))
    return 0;

  if (sys_make_directory(drain->output_fd, folder->name) == 0)
    folder->frequency = 0; /* Someone removed it, and its metadata too. */
  folder->fd = sys_open(drain->output_fd, folder->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  if (folder->fd < 0 || drain->header->finished)
    return folder->fd < 0 ? folder->fd : 0;
  folder->unfinished_fd = sys_create(folder->fd, UNFINISHED_FILE, O_RDWR);
  if (folder->unfinished_fd < 0)
    return 0;
  sys_call(SYS_flock, folder->unfinished_fd, LOCK_EX);
  char *buffer = drain->buffer->name;
  sys_write_at(folder->unfinished_fd, &(struct iovec){buffer, strlen(buffer)}, 1, 0);
  return 0;
}

void folder_close(struct folder *folder) {
  sys_close(&folder->unfinished_fd);
  sys_close(&folder->fd);
}

static bool remove_file(int dir, const char *name, void *context) {
  (void)context;
  sys_call(SYS_unlinkat, dir, name, 0);
  return true;
}

void folder_remove(int parent, const char *name) {
  int fd = sys_open(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  if (fd < 0)
    return;
  /* Without metadata, readers pass the folder over. */
  sys_call(SYS_unlinkat, fd, METADATA_FILE, 0);
  sys_list(fd, ".", remove_file, NULL);
  sys_close(&fd);
  sys_call(SYS_unlinkat, parent, name, AT_REMOVEDIR);
}
