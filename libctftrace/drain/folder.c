/* Makes, reopens and removes the folders of traces. */
#include "libctftrace/drain/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "libctftrace/drain/disk.h"

int output_open(struct drain *drain) {
  const char *path = drain->output ? drain->output : drain->settings.output;
  if (drain->output_fd >= 0 || drain_sends(drain))
    return 0;
  /* A directory that was made later under the same path is somebody else's. */
  if (!drain->output && directory_id(path) != drain->journal->config.directory_id)
    return sys_call(SYS_faccessat, AT_FDCWD, path, X_OK) == -EACCES ? -EACCES : -ENOENT;
  drain->output_fd = sys_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
  return drain->output_fd < 0 ? drain->output_fd : 0;
}

bool output_is_deleted(const struct drain *drain) {
  return drain->output_fd >= 0 && sys_is_deleted(drain->output_fd);
}

void trace_restart(struct drain *drain) {
  struct journal *journal = drain->journal;
  struct trace *trace = &journal->trace;
  uint8_t uuid[sizeof trace->uuid];
  folder_close(drain);
  uuid_make(uuid);
  trace->is_made = trace->can_continue = false;
  memcpy(trace->uuid, uuid, sizeof uuid);
  memcpy(trace->packet_uuid, uuid, sizeof uuid);
  /* After a kill, the next driver takes a generation to mean that both are there. */
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  trace->generation = trace->notes_generation = ++journal->generations;
  trace->stream_count = trace->event_files = trace->state_files = trace->links = 0;
  trace->frequency = trace->bytes = trace->state_bytes = trace->first_state_bytes = 0;
  trace->name[0] = 0;
}

static bool name_is_taken(struct drain *drain, const char *infix, uint32_t number) {
  struct journal *journal = drain->journal;
  struct text name = text_in(journal->trace.name, sizeof journal->trace.name);
  text_format(&name, "%.*s", NAME_SIZE + 16, journal->stem);
  if (number > 1 || *infix != '.')
    text_format(&name, "%s%u", infix, number);
  return !drain_sends(drain) && sys_call(SYS_faccessat, drain->output_fd, name.bytes, F_OK) == 0;
}

/* Steps double and then halve, so that the thousandth restart takes no thousand looks. */
uint32_t folder_choose_name(struct drain *drain, const char *infix, uint32_t first) {
  uint32_t taken = first - 1, step = 1;
  for (; step < 1U << 30 && name_is_taken(drain, infix, taken + step); step *= 2)
    taken += step;
  for (step /= 2; step; step /= 2)
    taken += name_is_taken(drain, infix, taken + step) ? step : 0;
  name_is_taken(drain, infix, taken + 1);
  return taken + 1;
}

static bool is_plain_name(const char *name, size_t size) {
  return memchr(name, 0, size) && *name && *name != '.' && !strchr(name, '/');
}

/* The name is in the journal before the folder exists, so that a drain killed in between leaves
 * nothing that the next cannot find. */
static int make_folder(struct drain *drain) {
  struct trace *trace = &drain->journal->trace;
  int error = -EEXIST;
  if (!drain_sends(drain) && !disk_allowance(drain->output_fd))
    return -ENOSPC;
  if (!drain_sends(drain) && is_plain_name(trace->name, sizeof trace->name))
    sys_call(SYS_unlinkat, drain->output_fd, trace->name, AT_REMOVEDIR);
  for (uint32_t number = 0; error == -EEXIST;) {
    number = folder_choose_name(drain, ".", number + 1);
    error = !is_plain_name(trace->name, sizeof trace->name) ? -EBADMSG
            : drain_sends(drain)                            ? 0
                                 : sys_make_directory(drain->output_fd, trace->name);
  }
  trace->is_made = !error;
  return error;
}

void folder_hidden_name(const struct drain *drain, char name[48]) {
  struct text text = text_in(name, 48);
  text_add(&text, NEW_SNAPSHOT_PREFIX);
  if (drain->is_aside)
    text_format(&text, "%llu", (unsigned long long)drain->identity);
  else
    add_id(&text, drain->journal->config.id);
}

int folder_open(struct drain *drain) {
  struct trace *trace = &drain->journal->trace;
  if (drain->folder_fd >= 0 || (drain_sends(drain) && trace->is_made))
    return 0;
  int error = output_open(drain);
  if (!error && !trace->is_made)
    error = make_folder(drain);
  if (error || drain_sends(drain))
    return error;
  if (!is_plain_name(trace->name, sizeof trace->name))
    return -EBADMSG;
  drain->folder_fd = sys_open(drain->output_fd, trace->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  if (drain->folder_fd < 0 || trace->is_complete)
    return drain->folder_fd < 0 ? drain->folder_fd : 0;
  drain->unfinished_fd = sys_create(drain->folder_fd, UNFINISHED_FILE, O_RDWR);
  /* A reader takes it for an instant, to see whether anyone is writing. */
  for (int attempt = 0;
       attempt < 10 &&
       sys_call(SYS_flock, drain->unfinished_fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK &&
       drain->is_attendant;
       attempt++)
    sleep_ns(MILLISECOND);
  /* It names the recording's outer folder: while that exists, a drain may go on. */
  const char *path = drain->recording->path, *end = strrchr(path, '/'),
             *name = end ? memrchr(path, '/', end - path) : NULL;
  if (name && sys_file_size(drain->unfinished_fd) == 0)
    sys_write_at(drain->unfinished_fd, &(struct iovec){(char *)name + 1, end - name - 1}, 1, 0);
  return 0;
}

void folder_close(struct drain *drain) {
  for (int i = 0; i < FILES_KEPT; i++)
    sys_close(&drain->stream_fds[i]);
  sys_close(&drain->unfinished_fd);
  sys_close(&drain->folder_fd);
}

int folder_complete(struct drain *drain) {
  struct trace *trace = &drain->journal->trace;
  struct sink_trace sent = sink_trace_of(drain);
  if (!trace->is_made)
    return 0;
  if (drain_sends(drain))
    return drain->sink->send(drain->sink, &sent, NULL, NULL, 0);
  trace->is_complete = true;
  int error = folder_open(drain);
  if (!error) {
    sys_call(SYS_unlinkat, drain->folder_fd, NEW_METADATA_FILE, 0);
    sys_call(SYS_unlinkat, drain->folder_fd, UNFINISHED_FILE, 0);
  }
  return error;
}

void folder_remove(int parent, const char *name) {
  char metadata[FOLDER_SIZE + 16];
  /* Without metadata, readers pass the folder over. */
  format_into(metadata, sizeof metadata, "%s/" METADATA_FILE, name);
  sys_call(SYS_unlinkat, parent, metadata, 0);
  sys_remove_folder(parent, name);
}
