/* Finds the file behind a loaded object. The loader has no name for the program, and keeps a
 * relative one as it was given, though the working directory may have changed since. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/base/sys.h"
#include "common/base/text.h"
#include "common/elf/objects.h"
#include "common/elf/peek.h"

static char path[PATH_MAX];

/* Whether another process would find the same file under this name. */
static bool means_the_same_everywhere(const char *name) {
  return name[0] == '/' && !starts_with(name, "/proc/") && !starts_with(name, "/dev/fd/");
}

static bool take_link(const char *link) {
  long length = sys_call(SYS_readlinkat, AT_FDCWD, link, path, sizeof path);
  if (length <= 0 || length == sizeof path)
    return false;
  path[length] = '\0';
  return path[0] == '/';
}

static bool take_mapping(const struct object *object) {
  char link[64];
  format_into(link, sizeof link, "/proc/self/map_files/%lx-%lx", (unsigned long)object->start,
              (unsigned long)object->first_mapping_end);
  return take_link(link);
}

static bool take_name(const char *name) {
  if (!name || !*name)
    return false;
  if (name[0] == '/')
    return means_the_same_everywhere(name) && format_into(path, sizeof path, "%s", name);
  if (sys_call(SYS_getcwd, path, sizeof path) <= 0 || path[0] != '/')
    return false;
  size_t length = strlen(path);
  return format_into(path + length, sizeof path - length, "/%s", name);
}

/* Checks a guess: the file must begin with the headers and build id that the object has. */
static bool path_holds(const struct object *object) {
  static unsigned char in_file[1024], in_memory[sizeof in_file];
  int fd = sys_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
  long size = fd < 0 ? fd : sys_call(SYS_read, fd, in_file, sizeof in_file);
  sys_close(&fd);
  return size > 0 && peek(in_memory, object->start, size) == (size_t)size &&
         !memcmp(in_file, in_memory, size);
}

const char *object_path(const struct object *object, const char *name) {
  if (means_the_same_everywhere(name))
    return name;
  if (object->start == getauxval(AT_SYSINFO_EHDR))
    return "[vdso]";
  if (take_mapping(object))
    return path;
  /* The kernel's idea of the program may be the loader, and the name it was run by a script. */
  if (!*name && take_link("/proc/self/exe") && path_holds(object))
    return path;
  if (take_name(*name ? name : (const char *)getauxval(AT_EXECFN)) && path_holds(object))
    return path;
  return "";
}
