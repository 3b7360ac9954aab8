/* Finds the file that a call is about, from its path or its descriptor. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "tools/analysis/descriptors.h"
#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"

const char FILE_KIND[] = "file", PIPE_KIND[] = "pipe", SOCKET_KIND[] = "socket",
           OTHER_KIND[] = "other";

struct file *file_named(struct analysis *analysis, const char *kind, const char *name,
                        size_t length) {
  struct file *file = dict_get(&analysis->files, name, length, sizeof *file, NULL);
  if (!file->kind || kind == SOCKET_KIND)
    file->kind = kind;
  return file;
}

struct file *file_called(struct analysis *analysis, const char *kind, const char *name) {
  return file_named(analysis, kind, name, strlen(name));
}

struct file *file_of_program(struct analysis *analysis, const struct event *event, const char *kind,
                             const char *what) {
  const char *name = analysis_text(analysis, "(%s of %s)", what, process_of(analysis, event)->name);
  return file_called(analysis, kind, name);
}

/* A thread's calls follow one another, which is surer than a duration. */
static int64_t call_start(const struct event *event) {
  int64_t start_ns = start_of(event);
  return start_ns > event->stream->file_call_ns ? start_ns : event->stream->file_call_ns;
}

/* A child of vfork has its parent's image, but descriptors of its own. */
bool has_tracer_names(struct analysis *analysis, const struct event *event) {
  return event->image->coverage->lifetime_count &&
         process_of(analysis, event) == event->image->process;
}

struct file *known_file(struct analysis *analysis, const struct event *event, int64_t fd) {
  struct file *file = descriptor_file(descriptors_of(analysis, event), fd, call_start(event));
  return file || !has_tracer_names(analysis, event) ? file
                                                    : coverage_file(event, fd, call_start(event));
}

#define NO_NAME "(descriptor "
#define BAD_DESCRIPTOR "(bad descriptor)"

bool is_true_name(const char *name) {
  return *name != '(' || (strncmp(name, NO_NAME, strlen(NO_NAME)) != 0 &&
                          strncmp(name, BAD_DESCRIPTOR, strlen(BAD_DESCRIPTOR)) != 0);
}

struct file *file_with_no_name(struct analysis *analysis, const char *program, int64_t fd) {
  return file_called(analysis, OTHER_KIND,
                     analysis_text(analysis, NO_NAME "%lld of %s)", (long long)fd, program));
}

struct file *stand_in_file(struct analysis *analysis, const struct event *event, int64_t fd) {
  if (fd < 0 || number(event, F_error) == EBADF)
    return file_called(analysis, OTHER_KIND, BAD_DESCRIPTOR);
  struct file **kept = descriptor_stand_in(descriptors_of(analysis, event), fd);
  struct file *file =
      kept && *kept ? *kept : file_with_no_name(analysis, process_of(analysis, event)->name, fd);
  if (kept)
    *kept = file;
  analysis->unknown_descriptors += event->counts && !file->calls;
  return file;
}

struct file *file_in_use(struct analysis *analysis, const struct event *event, int64_t fd) {
  return known_file(analysis, event, fd) ?: stand_in_file(analysis, event, fd);
}

/* Whether a folder, or one above it, has had a rename since it had that path. */
static bool has_moved(const struct analysis *analysis, const char *path, int64_t named_ns) {
  if (!analysis->renamed_ns || analysis->renamed_ns < named_ns)
    return false;
  for (const char *end = path; *end;) {
    end = strchrnul(end + 1, '/');
    const struct file *file = dict_find(&analysis->files, path, end - path);
    if (file && file->renamed_ns && file->renamed_ns >= named_ns)
      return true;
  }
  return false;
}

static const char *working_directory(struct analysis *analysis, const struct event *event) {
  struct descriptors *table = descriptors_of(analysis, event);
  if (table->cwd && has_moved(analysis, table->cwd, table->cwd_ns))
    table->cwd = NULL;
  if (table->cwd) {
    table->cwd_ns = later_of(table->cwd_ns, analysis->renamed_ns + 1);
    return *table->cwd ? table->cwd : ".";
  }
  const struct file *file =
      has_tracer_names(analysis, event) ? coverage_file(event, AT_FDCWD, call_start(event)) : NULL;
  return file && !has_moved(analysis, dict_key(file), INT64_MIN) ? dict_key(file) : ".";
}

const char *directory_at(struct analysis *analysis, const struct event *event, int64_t fd) {
  if ((int)fd == AT_FDCWD)
    return working_directory(analysis, event);
  const char *path = dict_key(file_in_use(analysis, event, fd));
  int64_t named_ns = descriptor_named_ns(descriptors_of(analysis, event), fd, call_start(event));
  return has_moved(analysis, path, named_ns)
             ? dict_key(file_with_no_name(analysis, process_of(analysis, event)->name, fd))
             : path;
}

/* Nothing says what lies above a directory whose name is not known. Above a symbolic link lies the
 * parent of its target, so there ".." stays in the path. `path` has room for a NUL. */
static bool can_go_up(char *path, size_t length) {
  if (!length)
    return true;
  if (!memchr(path, '/', length) || (length >= 3 && !memcmp(path + length - 3, "/..", 3)))
    return false;
  struct stat status;
  path[length] = 0;
  return *path != '/' || lstat(path, &status) != 0 || !S_ISLNK(status.st_mode);
}

/* Appends the parts of a path, and resolves "." and "..". Unless the path `is_found`, a part before
 * ".." may be the one at fault, and stays. */
static size_t append_path(char *path, size_t length, const char *parts, size_t size,
                          bool is_found) {
  bool exists = true;
  for (const char *end = parts + size, *next; parts < end; parts = next + 1) {
    next = memchr(parts, '/', end - parts) ?: end;
    size_t part = next - parts;
    if (part == 2 && !memcmp(parts, "..", 2) && exists && can_go_up(path, length)) {
      while (length && path[--length] != '/') {
      }
    } else if (part > 1 || (part == 1 && *parts != '.')) {
      path[length++] = '/';
      memcpy(path + length, parts, part);
      length += part;
      exists = is_found;
    }
    if (next == end)
      break;
  }
  return length;
}

enum { JOINED_SIZE = 2 * PATH_MAX + 4 };

static size_t join(char path[JOINED_SIZE], const char *base, const char *text, size_t size,
                   bool is_found) {
  size_t length = strnlen(base, PATH_MAX);
  if (*base == '/')
    length = append_path(path, 0, base, length, true);
  else
    memcpy(path, base, length);
  length = append_path(path, length, text, size < PATH_MAX ? size : PATH_MAX, is_found);
  if (!length)
    path[length++] = '/';
  return length;
}

struct file *file_under(struct analysis *analysis, const char *kind, const char *base,
                        const char *text, size_t size) {
  char path[JOINED_SIZE];
  return file_named(analysis, kind, path, join(path, base, text, size, true));
}

const char *kind_of_inherited(const char *name, size_t length) {
  return length && *name == '/'                      ? FILE_KIND
         : length > 5 && !memcmp(name, "pipe:", 5)   ? PIPE_KIND
         : length > 7 && !memcmp(name, "socket:", 7) ? SOCKET_KIND
                                                     : OTHER_KIND;
}

bool is_relative_socket(const char *address, size_t length) {
  char start[32] = "";
  memcpy(start, address, length < sizeof start ? length : sizeof start - 1);
  return is_relative_address(start);
}

struct file *file_of_kind(struct analysis *analysis, uint64_t kind, const char *name,
                          size_t length) {
  bool is_peer = kind == DESCRIPTOR_SERVER || kind == DESCRIPTOR_CLIENT;
  const char *own_kind = is_peer || kind == DESCRIPTOR_SOCKET ? SOCKET_KIND
                         : kind == DESCRIPTOR_PIPE            ? PIPE_KIND
                                                              : kind_of_inherited(name, length);
  const char *base = length && *name == '/'                        ? "/"
                     : is_peer && is_relative_socket(name, length) ? "."
                                                                   : NULL;
  struct file *file = base ? file_under(analysis, own_kind, base, name, length)
                           : file_named(analysis, own_kind, name, length);
  if (is_peer)
    file->role = kind == DESCRIPTOR_SERVER ? ROLE_SERVER : ROLE_CLIENT;
  return file;
}

struct file *file_at_path(struct analysis *analysis, const struct event *event, enum field field) {
  const struct ctfread_value *path = text_of(event, field);
  enum field start = field == F_new_path && value_of(event, F_new_dirfd) ? F_new_dirfd : F_dirfd;
  int64_t dirfd = value_of(event, start) ? (int)integer(event, start) : AT_FDCWD;
  if (!path)
    return dirfd != AT_FDCWD ? file_in_use(analysis, event, dirfd)
                             : file_called(analysis, OTHER_KIND, "(empty path)");
  uint64_t error = number(event, F_error);
  bool is_found = error != ENOENT && error != ENOTDIR && error != EACCES && error != ELOOP &&
                  error != ENAMETOOLONG;
  char joined[JOINED_SIZE];
  size_t length = join(joined, *path->text == '/' ? "/" : directory_at(analysis, event, dirfd),
                       path->text, path->count, is_found);
  /* With a slash at its end, the name of a file is not found either. */
  const char *end = path->text + path->count;
  if (error == ENOTDIR && (end[-1] == '/' || (path->count > 1 && !memcmp(end - 2, "/.", 2))))
    joined[length++] = '/';
  return file_named(analysis, FILE_KIND, joined, length);
}
