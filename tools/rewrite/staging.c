/* Never half an output; see staging.h. */
#include "tools/rewrite/staging.h"

#include <dirent.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/util/files.h"
#include "tools/util/message.h"

static const char *final_path;
static char *hidden_path;
static bool fills_in_place; /* The folder is the user's own, and may be a mount point. */
static volatile sig_atomic_t caught;

static void discard(void) {
  if (hidden_path)
    remove_tree(hidden_path);
}

static void note_signal(int number) {
  caught = number;
}

void staging_check_signals(void) {
  if (!caught)
    return;
  discard();
  signal(caught, SIG_DFL);
  raise(caught);
}

static void catch_signals(void) {
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
    if (signal(endings[i], note_signal) == SIG_IGN)
      signal(endings[i], SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static int is_entry(const struct dirent *entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool is_empty_folder(const char *path) {
  DIR *folder = opendir(path);
  if (!folder)
    return false;
  const struct dirent *entry;
  while ((entry = readdir(folder)) && !is_entry(entry))
    continue;
  closedir(folder);
  return !entry;
}

/* The path need not exist: its nearest part that does decides. */
static bool lies_within(const char *path, const char *folder) {
  char *copy = must_have(strdup(path)), *part = copy, *real;
  while (!(real = realpath(part, NULL)) && strcmp(part, ".") != 0 && strcmp(part, "/") != 0)
    part = dirname(part);
  size_t length = strlen(folder);
  bool within = real && strncmp(real, folder, length) == 0 &&
                (!real[length] || real[length] == '/' || length == 1);
  free(real);
  free(copy);
  return within;
}

const char *staging_begin(const char *output, const char *input) {
  struct stat status;
  fills_in_place = lstat(output, &status) == 0;
  if (!*output || (fills_in_place && !is_empty_folder(output)))
    die(EXIT_USAGE, "%s: it exists already, and convert overwrites nothing; name a new folder",
        output);
  if (lies_within(output, input))
    die(EXIT_USAGE,
        "%s: it is inside the input, which convert never changes; name a folder outside %s", output,
        input);
  char *copy = must_have(strdup(output));
  const char *place = fills_in_place ? output : dirname(copy);
  char *pattern = path_join(place, ".converting-XXXXXX");
  catch_signals();
  atexit(discard);
  if (!make_folders(place) || !mkdtemp(pattern))
    die(EXIT_FAILED, "%s: cannot write there: %m", place);
  free(copy);
  final_path = output;
  return hidden_path = pattern;
}

static bool move_entries(void) {
  struct dirent **entries;
  int count = scandir(hidden_path, &entries, is_entry, NULL);
  bool done = count >= 0;
  for (int i = 0; i < count; i++) {
    char *from = path_join(hidden_path, entries[i]->d_name),
         *to = path_join(final_path, entries[i]->d_name);
    done = done && rename(from, to) == 0;
    free(from);
    free(to);
    free(entries[i]);
  }
  if (count >= 0)
    free(entries);
  return done && rmdir(hidden_path) == 0;
}

void staging_finish(void) {
  staging_check_signals();
  if (fills_in_place ? !move_entries() : rename(hidden_path, final_path) != 0)
    die(EXIT_FAILED, "%s: cannot put the output there: %m", final_path);
  free(hidden_path);
  hidden_path = NULL;
}
