/* A recording's folder of shared files; see recording.h. */
#include "libctftrace/session/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/format/classes.h"
#include "libctftrace/ring/file_lock.h"

enum { MIB = 1024 * 1024, LEAST_FILE_SIZE = MIB, FIRST_PAGES = 8192 };

/* The files are sparse. Their sizes bound the recording's classes, and their descriptions. */
static uint64_t file_size(uint64_t wanted) {
  return smaller(wanted, sys_limit(RLIMIT_FSIZE) / LAYOUT_ALIGN * LAYOUT_ALIGN);
}

/* Half of what is free, less the recording's own files: the host needs shared memory too. */
static int64_t shared_memory_budget(void) {
  enum { OWN_FILES = 65536 };
  long error = sys_call(SYS_faccessat, AT_FDCWD, SHARED_MEMORY_DIR, W_OK | X_OK);
  int fd = error ? (int)error : sys_open(AT_FDCWD, SHARED_MEMORY_DIR, O_PATH | O_DIRECTORY, 0);
  if (fd < 0)
    return fd;
  uint64_t half = sys_space(fd).free / 2;
  sys_close(&fd);
  return half < 2 * OWN_FILES ? -ENOSPC : (int64_t)(half - OWN_FILES);
}

int recording_place(struct recording *recording, struct config *config) {
  int64_t budget = shared_memory_budget();
  uint64_t random[3];
  sys_random(random, sizeof random);
  config->in_shared_memory = budget > 0;
  config->budget = budget > 0 ? budget : 0;
  const char *output = config->settings.output[0] ? config->settings.output : "/tmp";
  format_into(recording->path, sizeof recording->path,
              "%s/%s" SHARED_FILE_PREFIX "%016llx-%ld-%08x/%016llx%016llx",
              budget > 0 ? SHARED_MEMORY_DIR : output, budget > 0 ? "" : ".",
              (unsigned long long)config->directory_id, sys_call(SYS_getpid), (unsigned)random[0],
              (unsigned long long)random[1], (unsigned long long)random[2]);
  if (file_size(LEAST_FILE_SIZE) < LEAST_FILE_SIZE)
    recording->path[0] = 0;
  return budget < 0 ? (int)budget : recording->path[0] ? 0 : -EFBIG;
}

static int open_in(const char *path, const char *name, int flags) {
  char file[RECORDING_PATH_SIZE + 32];
  format_into(file, sizeof file, "%s/%s", path, name);
  return sys_open(AT_FDCWD, file, flags | O_NOFOLLOW | O_NONBLOCK, 0600);
}

int recording_file(const char *path, const char *name) {
  return open_in(path, name, O_RDWR);
}

static const char *const lock_files[] = {[LOCK_ATTENDANT] = LOCK_FILE_PREFIX "attendant",
                                         [LOCK_WORK] = LOCK_FILE_PREFIX "work",
                                         [LOCK_STANDBY] = LOCK_FILE_PREFIX "standby"};

int recording_lock_file(const struct recording *recording, int lock) {
  return recording_file(recording->path,
                        recording->config->has_lock_files ? lock_files[lock] : JOURNAL_FILE);
}

static int map_over(void *pointer, size_t size, int protection, int fd) {
  void **at = pointer;
  void *bytes =
      sys_map(*at, size, protection,
              (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (*at ? MAP_FIXED : 0), fd, 0);
  if (!*at) /* Once it is set, other threads read it. */
    *at = bytes;
  return bytes ? 0 : -ENOMEM;
}

static void forget_nodes(struct recording *recording) {
  if (recording->nodes.bytes != (unsigned char *)recording->page)
    pages_free(recording->nodes.bytes, recording->nodes.size);
  recording->nodes = (struct area){(unsigned char *)recording->page, PAGE_MAPPED};
}

static int map_page(struct recording *recording, int fd) {
  forget_nodes(recording);
  int64_t size = fd < 0 ? 64 * MIB : sys_file_size(fd);
  int error = size < LEAST_FILE_SIZE
                  ? -EBADMSG
                  : map_over(&recording->page, PAGE_MAPPED, PROT_READ | PROT_WRITE, fd);
  recording->page_size = size;
  recording->nodes = (struct area){(unsigned char *)recording->page, PAGE_MAPPED};
  return error;
}

/* A thread may still be leaving an event of the last recording, and read this clock. It finds a
 * cycle counter only once all the rest is there. */
static void publish_clock(struct trace_clock *to, const struct trace_clock *from) {
  typedef uint64_t __attribute__((may_alias)) any_word;
  _Static_assert(offsetof(struct trace_clock, counts_cycles) + 8 == sizeof *to, "it comes last");
  for (size_t at = 0; at < sizeof *to; at += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, (const char *)from + at, sizeof word);
    STORE_RELEASE(*(any_word *)((char *)to + at), word);
  }
}

static void fill_page(struct page *page, const struct config *config,
                      const struct trace_clock *clock) {
  struct trace_clock fresh;
  if (!clock)
    clock_start(&fresh, config->settings.clock);
  publish_clock(&page->clock, clock ? clock : &fresh);
  page->budgets[BACKING_FILE].limit = config->budget;
  /* These take nothing from the host's file system, and serve where that is small or absent. */
  page->budgets[BACKING_SYSV].limit = page->budgets[BACKING_PRIVATE].limit =
      larger(config->budget, 256 * MIB);
  page->nodes_reserved = (FIRST_PAGES - sizeof *page) / sizeof *page->nodes;
  format_into(page->events, sizeof page->events, "%s", config->settings.events);
  if (config->settings.level && config->settings.level < LEVEL_DEBUG)
    format_into(page->events, sizeof page->events, "%s," RULES_LEVEL "=%s", config->settings.events,
                level_name(config->settings.level));
}

static void outer_folder(const char *path, char outer[RECORDING_PATH_SIZE]) {
  format_into(outer, RECORDING_PATH_SIZE, "%s", path);
  *strrchr(outer, '/') = 0;
}

static int make_folder(const char *path, int mode) {
  int error = sys_make_directory(AT_FDCWD, path);
  if (!error && mode)
    error = (int)sys_call(SYS_fchmodat, AT_FDCWD, path, mode);
  return error == -EEXIST ? 0 : error;
}

static int make_file(const char *path, const char *name, int mode, uint64_t size) {
  int fd = open_in(path, name, O_RDWR | O_CREAT | O_EXCL);
  int error = fd < 0 ? fd : (int)sys_call(SYS_fchmod, fd, mode);
  if (!error)
    error = sys_truncate(fd, file_size(size));
  if (error)
    sys_close(&fd);
  return error ? error : fd;
}

/* Until the journal is locked the folder looks abandoned, and a recovery may remove it: -ENOENT. */
static int make_journal(const char *path, bool is_root) {
  char outer[RECORDING_PATH_SIZE];
  outer_folder(path, outer);
  int error = make_folder(outer, is_root ? 0711 : 0);
  if (!error)
    error = make_folder(path, is_root ? 01777 : 0);
  int fd = error ? error : make_file(path, JOURNAL_FILE, is_root ? 0644 : 0600, 512 * MIB);
  if (fd >= 0 && !(error = lock_byte(fd, F_OFD_SETLKW, F_RDLCK, LOCK_MEMBERS)) &&
      sys_is_deleted(fd))
    error = -ENOENT;
  if (error)
    sys_close(&fd);
  return error ? error : fd;
}

static int make_lock_files(const char *path) {
  for (int lock = LOCK_ATTENDANT; lock <= LOCK_STANDBY; lock++) {
    int fd = make_file(path, lock_files[lock], 0600, 0);
    if (fd < 0)
      return fd;
    sys_close(&fd);
  }
  return 0;
}

/* With these pages and one for classes, a small trace is written even if others fill the memory. */
static int reserve_journal(int fd) {
  int error = sys_write_at(fd, &(struct iovec){&(char){0}, 1}, 1, JOURNAL_MAPPED);
  for (uint64_t at = CONFIG_SIZE; !error && at < JOURNAL_RESERVED; at += 4096)
    error = sys_write_at(fd, &(struct iovec){&(char){0}, 1}, 1, at);
  return error;
}

static int create_files(struct recording *recording, struct config *config,
                        const struct trace_clock *clock) {
  bool is_root = !sys_user();
  int journal = -ENOENT;
  for (int attempt = 0; attempt < 8 && journal == -ENOENT; attempt++)
    journal = make_journal(recording->path, is_root);
  int page = journal < 0 ? journal
                         : make_file(recording->path, PAGE_FILE, is_root ? 0666 : 0600, 64 * MIB);
  int error = page < 0 ? page : map_page(recording, page);
  if (!error && !pages_populate(recording->page, FIRST_PAGES))
    error = -ENOSPC;
  config->has_lock_files = locks_whole_files();
  if (!error && config->has_lock_files)
    error = make_lock_files(recording->path);
  if (!error) {
    fill_page(recording->page, config, clock);
    error = sys_write_at(journal, &(struct iovec){config, sizeof *config}, 1, 0);
  }
  if (!error)
    error = reserve_journal(journal);
  config->magic = RECORDING_MAGIC;
  if (!error)
    error = sys_write_at(journal, &(struct iovec){config, sizeof config->magic}, 1, 0);
  if (!error)
    error = map_over(&recording->config, CONFIG_SIZE, PROT_READ, journal);
  if (error)
    recording_remove(recording->path);
  sys_close(&page);
  sys_close(&journal);
  return error;
}

int recording_create(struct recording *recording, struct config *config,
                     const struct trace_clock *clock) {
  struct settings *settings = &config->settings;
  /* Files rotate between packets, so a small cap needs small packets. */
  if (settings->max_size && !settings->packet_limit)
    settings->packet_limit = smaller(settings->max_size / 32, BLOCK_MAX);
  config->magic = 0;
  config->version = FORMAT_VERSION;
  memset(&config->attendant, 0, sizeof config->attendant);
  sys_random(&config->token, sizeof config->token);
  sys_random(config->id, sizeof config->id);
  if (recording->path[0]) {
    config->ipc_namespace = ipc_namespace();
    return create_files(recording, config, clock);
  }
  config->has_standby = config->in_shared_memory = false;
  if (map_page(recording, -1) ||
      map_over(&recording->config, CONFIG_SIZE, PROT_READ | PROT_WRITE, -1))
    return -ENOMEM;
  *recording->config = *config;
  fill_page(recording->page, config, clock);
  return 0;
}

/* Reading through the descriptor cannot fault, as touching a hole in full memory would. */
static int check_journal(int fd) {
  struct {
    uint64_t magic;
    uint32_t version;
  } start = {0};
  sys_call(SYS_preadv, fd, &((struct iovec){&start, sizeof start}), 1, 0, 0);
  return !start.magic                      ? -EAGAIN
         : start.magic != RECORDING_MAGIC  ? -EBADMSG
         : start.version != FORMAT_VERSION ? -EPROTONOSUPPORT
                                           : 0;
}

int recording_open(struct recording *recording, const char *path, enum access access) {
  int journal = open_in(path, JOURNAL_FILE, O_RDONLY), page = -1;
  int error = journal < 0 ? journal : check_journal(journal);
  /* The standby may hold it for an instant, as it looks whether all have left. */
  while (!error && access == ACCESS_JOIN &&
         (error = lock_byte(journal, F_OFD_SETLKW, F_RDLCK, LOCK_MEMBERS)) == -EINTR)
    error = 0;
  if (!error)
    error = (page = recording_file(path, PAGE_FILE)) < 0 ? page : map_page(recording, page);
  if (!error && access == ACCESS_JOIN &&
      __atomic_load_n(&recording->page->closed, __ATOMIC_SEQ_CST))
    error = -ESRCH;
  if (!error)
    error = map_over(&recording->config, CONFIG_SIZE, PROT_READ, journal);
  if (!error)
    format_into(recording->path, sizeof recording->path, "%s", path);
  sys_close(&page);
  sys_close(&journal);
  return error;
}

void recording_leave(struct recording *recording, int journal) {
  if (journal >= 0)
    map_over(&recording->config, CONFIG_SIZE, PROT_READ, journal);
}

void recording_forget(struct recording *recording) {
  forget_nodes(recording);
  if (recording->config)
    pages_replace(recording->config, CONFIG_SIZE);
  if (recording->page)
    pages_replace(recording->page, PAGE_MAPPED);
  recording->path[0] = 0;
}

void recording_unmap(struct recording *recording) {
  forget_nodes(recording);
  pages_free(recording->config, CONFIG_SIZE);
  pages_free(recording->page, PAGE_MAPPED);
  *recording = (struct recording){0};
}

static bool is_unlocked(int journal) {
  int lock = lock_byte(journal, F_OFD_GETLK, F_WRLCK, LOCK_MEMBERS);
  return lock == F_UNLCK || lock == F_WRLCK;
}

/* A program is expected before its parent leaves, and joins before it stops being expected. */
bool recording_is_empty(const struct recording *recording, int journal) {
  const struct page *page = recording->page;
  return !recording->path[0] || (is_unlocked(journal) &&
                                 !(LOAD_ACQUIRE(page->expected) &&
                                   LOAD(page->expected_until_ns) - monotonic_ns() <= SECOND) &&
                                 is_unlocked(journal));
}

bool recording_close(struct recording *recording, int journal) {
  if (!recording_is_empty(recording, journal))
    return false;
  /* Pairs with recording_open(): it sees the mark, or the second look sees its lock. */
  __atomic_store_n(&recording->page->closed, 1, __ATOMIC_SEQ_CST);
  bool is_empty = recording_is_empty(recording, journal);
  STORE(recording->page->closed, is_empty);
  return is_empty;
}

void recording_remove(const char *path) {
  char outer[RECORDING_PATH_SIZE];
  if (!strchr(path, '/'))
    return;
  outer_folder(path, outer);
  sys_remove_folder(AT_FDCWD, path);
  sys_call(SYS_unlinkat, AT_FDCWD, outer, AT_REMOVEDIR);
}

void recording_remove_abandoned(const char *path) {
  char outer[RECORDING_PATH_SIZE];
  int fd = recording_file(path, JOURNAL_FILE), page = recording_file(path, PAGE_FILE);
  if (fd == -ENOENT && page == -ENOENT) {
    /* Its maker may be about to lock a journal, and then these fail. */
    outer_folder(path, outer);
    sys_call(SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
    sys_call(SYS_unlinkat, AT_FDCWD, outer, AT_REMOVEDIR);
  } else if (fd == -ENOENT || (fd >= 0 && !lock_byte(fd, F_OFD_SETLK, F_WRLCK, LOCK_MEMBERS) &&
                               (page == -ENOENT || check_journal(fd) == -EAGAIN))) {
    recording_remove(path);
  }
  sys_close(&page);
  sys_close(&fd);
}

struct search {
  char prefix[40];
  struct text path;
  void (*visit)(const char *path, void *context);
  void *context;
};

static bool add_name(int dir, const char *name, void *path) {
  (void)dir;
  text_add(path, name);
  return false;
}

static bool visit_outer(int dir, const char *name, void *context) {
  struct search *search = context;
  size_t length = search->path.length;
  if (strncmp(name, search->prefix, strlen(search->prefix)) != 0)
    return true;
  text_format(&search->path, "%s/", name);
  if (!sys_list(dir, name, add_name, &search->path) && search->path.length < RECORDING_PATH_SIZE &&
      !search->path.failed)
    search->visit(search->path.bytes, search->context);
  text_cut(&search->path, length);
  return true;
}

void recordings_find(uint64_t directory_id, const char *output,
                     void (*visit)(const char *path, void *context), void *context) {
  struct search search = {.visit = visit, .context = context};
  for (int in_output = 0; in_output <= !!output; in_output++) {
    format_into(search.prefix, sizeof search.prefix, "%s" SHARED_FILE_PREFIX "%016llx-",
                in_output ? "." : "", (unsigned long long)directory_id);
    if (!directory_id)
      strchr(search.prefix, '-')[1] = 0;
    text_cut(&search.path, 0);
    text_format(&search.path, "%s/", in_output ? output : SHARED_MEMORY_DIR);
    sys_list(AT_FDCWD, in_output ? output : SHARED_MEMORY_DIR, visit_outer, &search);
  }
  text_free(&search.path);
}

void recording_variable(const struct recording *recording, struct text *value) {
  const char *output = recording->config->external ? "" : recording->config->settings.output;
  text_format(value, "%zu:%s%s", strlen(output), output, recording->path);
}

const char *recording_variable_parse(const char *value, struct span *output) {
  struct number length;
  if (!value || !read_number(&value, &length) || *value++ != ':' || length.integer >= strlen(value))
    return NULL;
  *output = (struct span){value, length.integer};
  return value + length.integer;
}

void recording_note_untraced(struct page *page, const char *program, const char *why) {
  if (ADD(page->untraced, 1) == 1)
    format_into(page->untraced_why, sizeof page->untraced_why, "%.*s: %s", 120, program, why);
}

void recording_expect(struct page *page) {
  uint64_t now = monotonic_ns();
  if (__atomic_exchange_n(&page->expected_until_ns, now + SECOND, __ATOMIC_RELAXED) < now)
    STORE(page->expected, 0);
  ADD(page->expected, 1);
}

void recording_expect_no_more(struct page *page) {
  for (uint32_t seen = LOAD(page->expected);
       seen && !__atomic_compare_exchange_n(&page->expected, &seen, seen - 1, false,
                                            __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);)
    continue;
}

uint64_t ipc_namespace(void) {
  struct statx status = {0};
  sys_call(SYS_statx, AT_FDCWD, "/proc/self/ns/ipc", 0, STATX_INO, &status);
  return status.stx_ino;
}
