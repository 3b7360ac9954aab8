/* Edits LD_PRELOAD, keeping the program's own entries, and adds the recording's variable. */
#include "preload/follow/environment.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "preload/interpose/wrap.h"

#define PRELOAD "LD_PRELOAD="
#define PRELOAD_LENGTH (sizeof PRELOAD - 1)
#define SEPARATORS ": "
#define SHELL "/bin/sh"

static THREAD_LOCAL struct {
  void *pages;
  size_t size;
} last_mapped;

static void *take_scratch(struct scratch *scratch, size_t size) {
  if (size <= sizeof scratch->bytes)
    return scratch->bytes;
  last_mapped.size = scratch->mapped_size = size;
  return last_mapped.pages = scratch->mapped = pages_alloc(size);
}

void release_scratch(struct scratch *scratch) {
  last_mapped.pages = NULL;
  if (scratch->mapped)
    pages_free(scratch->mapped, scratch->mapped_size);
}

void release_abandoned_scratch(void) {
  if (last_mapped.pages)
    pages_free(last_mapped.pages, last_mapped.size);
  last_mapped.pages = NULL;
}

/* The place of the last variable with the name that `variable` has, which the loader takes. */
static char **find_variable(char *const *environment, const char *variable) {
  size_t length = strcspn(variable, "=") + 1;
  char *const *found = NULL;
  for (; environment && *environment; environment++)
    if (!strncmp(*environment, variable, length))
      found = environment;
  return (char **)found;
}

static const char *preload_list(char *const *environment) {
  char **place = find_variable(environment, PRELOAD);
  return place ? *place + PRELOAD_LENGTH : "";
}

/* Moves `list` to its next entry, and returns that entry's length. */
static size_t next_entry(const char **list) {
  *list += strspn(*list, SEPARATORS);
  return strcspn(*list, SEPARATORS);
}

/* Any copy of this library counts: a recording inside a recording brings its own. */
static bool is_ours(const char *entry, size_t length) {
  const char *name = base_name(own_object()->l_name);
  size_t name_length = strlen(name);
  return length >= name_length && !memcmp(entry + length - name_length, name, name_length) &&
         (length == name_length || entry[length - name_length - 1] == '/');
}

static const char *our_entry(const char *list) {
  for (size_t length; (length = next_entry(&list)); list += length)
    if (is_ours(list, length))
      return list;
  return NULL;
}

/* A path with a space in it cannot be written there, so the program's own entry must do. */
static bool list_is_right(const char *list, bool follow) {
  const char *entry = our_entry(list);
  return follow ? !library_path() || (entry && *entry == '/') : !entry;
}

static size_t list_size(const char *list) {
  return PRELOAD_LENGTH + strlen(own_object()->l_name) +
         (library_path() ? strlen(library_path()) : 0) + strlen(list) + 2;
}

/* Ours keeps its place; where it had none it goes first, in front of any other allocator. */
static char *write_list(char *array, const char *list, bool follow) {
  struct text text = text_in(array, list_size(list));
  text_add(&text, PRELOAD);
  if (list_is_right(list, follow)) {
    text_add(&text, list);
    return array;
  }
  if (follow && !our_entry(list))
    text_add(&text, library_path());
  for (size_t length; (length = next_entry(&list)); list += length) {
    bool ours = is_ours(list, length);
    if (ours && !follow)
      continue;
    text_add(&text, text.length > PRELOAD_LENGTH ? ":" : "");
    text_add_bytes(&text, ours ? library_path() : list, ours ? strlen(library_path()) : length);
    follow = follow && !ours;
  }
  return array;
}

static bool should_follow(enum fit fit) {
  return fit != FIT_REJECTS && ctftrace_hook_child_variable();
}

/* The recording's variable, where it is to be added. */
static const char *missing_variable(char *const *environment, bool follow) {
  const char *variable = follow ? ctftrace_hook_child_variable() : NULL;
  return variable && !find_variable(environment, variable) ? variable : NULL;
}

/* A variable's value without its origin. */
static const char *recording_in(const char *variable) {
  const char *value = strchr(variable, '=') + 1, *end = value + strspn(value, "0123456789.");
  return *end == ORIGIN_END ? end + 1 : value;
}

/* The place of a variable that names this recording, with whatever origin. */
static char **own_variable(char *const *environment, bool follow) {
  const char *own = follow ? ctftrace_hook_child_variable() : NULL;
  char **place = own ? find_variable(environment, own) : NULL;
  return place && !strcmp(recording_in(*place), recording_in(own)) ? place : NULL;
}

static const char *with_exec_origin(char *array, size_t size, const char *variable) {
  char origin[ORIGIN_SIZE];
  return ctftrace_hook_exec_origin(origin) && format_into(array, size, RECORDING_VARIABLE "=%s@%s",
                                                          origin, recording_in(variable))
             ? array
             : variable;
}

char *const *child_environment(char *const *given, enum fit fit, bool is_exec,
                               struct scratch *scratch) {
  scratch->mapped = NULL;
  if (given != environ && !is_readable_vector(given) && can_probe())
    return given;
  bool follow = should_follow(fit);
  const char *list = preload_list(given), *variable = missing_variable(given, follow);
  char **outdated = own_variable(given, follow);
  variable = outdated ? ctftrace_hook_child_variable() : variable;
  bool keep_list = list_is_right(list, follow);
  if (keep_list && !variable)
    return given;
  size_t count = 0;
  while (given && given[count])
    count++;
  size_t size = (count + 3) * sizeof(char *) + list_size(list);
  size_t variable_size = variable && is_exec ? strlen(variable) + ORIGIN_SIZE : 0;
  char **copy = take_scratch(scratch, size + variable_size), **end = copy;
  if (!copy)
    return given;
  if (variable_size)
    variable = with_exec_origin((char *)copy + size, variable_size, variable);
  for (size_t i = 0; i < count; i++)
    if (&given[i] == outdated)
      *end++ = (char *)variable;
    else if (keep_list || strncmp(given[i], PRELOAD, PRELOAD_LENGTH) != 0)
      *end++ = given[i];
  char *preload = write_list((char *)(copy + count + 3), list, follow);
  if (!keep_list && preload[PRELOAD_LENGTH])
    *end++ = preload;
  if (variable && !outdated)
    *end++ = (char *)variable;
  *end = NULL;
  return copy;
}

/* One pointer changes, so other threads see the old list or the new. Neither is ever freed, and
 * nothing moves: Go finds the auxiliary vector by walking past the environment. */
static void correct_own_list(bool follow) {
  char **place = find_variable(environ, PRELOAD);
  const char *list = preload_list(environ);
  if (!our_entry(list) || list_is_right(list, follow))
    return;
  char *array = pages_alloc(list_size(list));
  if (array)
    __atomic_store_n(place, write_list(array, list, follow), __ATOMIC_RELEASE);
}

/* For the children that libc starts by itself, as wordexp() does. */
__attribute__((constructor)) static void prepare_own_environment(void) {
  correct_own_list(true);
}

static void add_quoted(struct text *text, const char *word) {
  text_add(text, " '");
  for (; *word; word++)
    text_add_bytes(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
  text_add(text, "'");
}

/* The program has taken our variables out of `environ`, and they cannot be put back while other
 * threads may read it. So a first shell sets them and becomes a second. */
const char *child_command(const char *command, struct scratch *scratch) {
  scratch->mapped = NULL;
  if (!command || thread_is_muted() || !ctftrace_hook_child_variable())
    return command;
  bool follow = should_follow(inspect_program(&(struct program){AT_FDCWD, SHELL, 0, false}));
  correct_own_list(follow);
  char **outdated = own_variable(environ, follow);
  if (outdated)
    __atomic_store_n(outdated, (char *)ctftrace_hook_child_variable(), __ATOMIC_RELEASE);
  const char *list = preload_list(environ), *variable = missing_variable(environ, follow);
  if (list_is_right(list, follow) && !variable)
    return command;
  size_t size = 4 * (list_size(list) + (variable ? strlen(variable) : 0) + strlen(command)) + 64;
  char *array = take_scratch(scratch, size + list_size(list));
  if (!array)
    return command;
  struct text text = text_in(array, size);
  text_add(&text, "export");
  add_quoted(&text, write_list(array + size, list, follow));
  if (variable)
    add_quoted(&text, variable);
  text_add(&text, "; exec " SHELL " -c");
  add_quoted(&text, command);
  text_add(&text, " sh");
  /* The kernel takes no argument longer than this. */
  return text.length < 32 * 4096 ? array : command;
}
