/* What each class of events means: the table of libc's calls, and how users' events are known. */
#include "tools/analysis/event.h"

const char *const category_names[CATEGORIES] = {
    "event", "scope", "function", "file", "socket", "lock", "idle", "process", "memory", "counter",
};

struct meaning {
  const char *provider, *names; /* A name is between spaces; NULL takes the rest of a provider. */
  enum category category;
  event_handler *handler;
  const char *detail;
};

/* clang-format off */
static const struct meaning meanings[] = {
  {"libc_mem", " malloc calloc posix_memalign aligned_alloc memalign valloc pvalloc new ",
   CATEGORY_MEMORY, on_allocate, NULL},
  {"libc_mem", " realloc reallocarray ", CATEGORY_MEMORY, on_reallocate, NULL},
  {"libc_mem", " free delete ", CATEGORY_MEMORY, on_free, NULL},
  {"libc_mem", " mmap ", CATEGORY_MEMORY, on_map, NULL},
  {"libc_mem", NULL, CATEGORY_MEMORY, NULL, NULL},

  {"libc_io", " inherited ", CATEGORY_FILE, on_inherited, NULL},
  {"libc_io", " open creat openat mkstemp mkostemp mkstemps mkostemps opendir fopen ",
   CATEGORY_FILE, on_open, NULL},
  {"libc_io", " freopen ", CATEGORY_FILE, on_reopen, NULL},
  {"libc_io", " shm_open ", CATEGORY_FILE, on_shared_open, NULL},
  {"libc_io", " memfd_create ", CATEGORY_FILE, on_unnamed_open, "memfd"},
  {"libc_io", " eventfd signalfd tmpfile ", CATEGORY_FILE, on_unnamed_open, NULL},
  {"libc_io", " timerfd_create ", CATEGORY_FILE, on_unnamed_open, "timerfd"},
  {"libc_io", " inotify_init inotify_init1 ", CATEGORY_FILE, on_unnamed_open, "inotify"},
  {"libc_io", " pipe pipe2 ", CATEGORY_FILE, on_pipe, NULL},
  {"libc_io", " dup dup2 dup3 ", CATEGORY_FILE, on_dup, NULL},
  {"libc_io", " fcntl ", CATEGORY_FILE, on_fcntl, NULL},
  {"libc_io", " close closedir fclose ", CATEGORY_FILE, on_close, NULL},
  {"libc_io", " close_range closefrom ", CATEGORY_FILE, on_close_range, NULL},
  {"libc_io", " read pread readv preadv preadv2 stdio_read ", CATEGORY_FILE, on_read, NULL},
  {"libc_io", " write pwrite writev pwritev pwritev2 ", CATEGORY_FILE, on_write, NULL},
  {"libc_io", " stdio_write ", CATEGORY_FILE, on_buffer_write, NULL},
  {"libc_io", " sendfile copy_file_range splice ", CATEGORY_FILE, on_transfer, NULL},
  {"libc_io", " fdopen fread fwrite fgets getline getdelim fputs puts printf fprintf vprintf"
              " vfprintf fflush dprintf vdprintf ", CATEGORY_FILE, on_stream_call, NULL},
  {"libc_io", " symlink ", CATEGORY_FILE, on_symlink, NULL},
  {"libc_io", " chdir ", CATEGORY_FILE, on_chdir, NULL},
  {"libc_io", " fchdir ", CATEGORY_FILE, on_fchdir, NULL},
  {"libc_io", NULL, CATEGORY_FILE, NULL, NULL},

  {"libc_net", " socket ", CATEGORY_NET, on_socket, NULL},
  {"libc_net", " socketpair ", CATEGORY_NET, on_socket_pair, NULL},
  {"libc_net", " bind ", CATEGORY_NET, on_bind, NULL},
  {"libc_net", " connect ", CATEGORY_NET, on_connect, NULL},
  {"libc_net", " accept accept4 ", CATEGORY_NET, on_accept, NULL},
  {"libc_net", " recv recvfrom recvmsg recvmmsg ", CATEGORY_NET, on_read, NULL},
  {"libc_net", " send sendto sendmsg sendmmsg ", CATEGORY_NET, on_write, NULL},
  {"libc_net", " epoll_create epoll_create1 ", CATEGORY_NET, on_unnamed_open, "epoll"},
  {"libc_net", " poll ppoll select pselect epoll_wait epoll_pwait epoll_pwait2 ",
   CATEGORY_IDLE, on_idle_wait, "poll"},
  {"libc_net", NULL, CATEGORY_NET, NULL, NULL},

  {"libc_lock", " pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock mtx_lock"
                " mtx_timedlock ", CATEGORY_LOCK, on_lock_wait, "mutex"},
  {"libc_lock", " pthread_rwlock_rdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock"
                " pthread_rwlock_wrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock ",
   CATEGORY_LOCK, on_lock_wait, "rwlock"},
  {"libc_lock", " pthread_spin_lock ", CATEGORY_LOCK, on_lock_wait, "spinlock"},
  {"libc_lock", " sem_wait sem_timedwait sem_clockwait ", CATEGORY_LOCK, on_lock_wait, "semaphore"},
  {"libc_lock", " pthread_barrier_wait ", CATEGORY_LOCK, on_lock_wait, "barrier"},
  {"libc_lock", " futex ", CATEGORY_LOCK, on_lock_wait, "futex"},
  {"libc_lock", " pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait cnd_wait"
                " cnd_timedwait ", CATEGORY_IDLE, on_idle_wait, "condition"},
  {"libc_lock", " sleep usleep nanosleep clock_nanosleep thrd_sleep ",
   CATEGORY_IDLE, on_idle_wait, "sleep"},
  {"libc_lock", NULL, CATEGORY_LOCK, NULL, NULL},

  {"libc_thread", " pthread_join pthread_timedjoin_np pthread_clockjoin_np thrd_join ",
   CATEGORY_IDLE, on_idle_wait, "join"},
  {"libc_thread", " end ", CATEGORY_PROCESS, on_thread_end, NULL},
  {"libc_thread", NULL, CATEGORY_PROCESS, NULL, NULL},

  {"libc_proc", " fork ", CATEGORY_PROCESS, on_fork, NULL},
  {"libc_proc", " clone ", CATEGORY_PROCESS, on_clone, NULL},
  {"libc_proc", " vfork ", CATEGORY_PROCESS, on_vfork, NULL},
  {"libc_proc", " posix_spawn posix_spawnp ", CATEGORY_PROCESS, on_spawn, NULL},
  {"libc_proc", " execve execv execvp execvpe execl execlp execle fexecve execveat ",
   CATEGORY_PROCESS, on_exec, NULL},
  {"libc_proc", " system ", CATEGORY_IDLE, on_idle_wait, "child"},
  {"libc_proc", " popen ", CATEGORY_PROCESS, on_popen, NULL},
  {"libc_proc", " pclose ", CATEGORY_IDLE, on_pclose, "child"},
  {"libc_proc", " wait waitpid wait3 wait4 waitid ", CATEGORY_IDLE, on_wait, "child"},
  {"libc_proc", " exit _exit quick_exit ", CATEGORY_PROCESS, on_exit_call, NULL},
  {"libc_proc", NULL, CATEGORY_PROCESS, NULL, NULL},

  {"libc_func", " entry ", CATEGORY_FUNCTION, on_function_entry, NULL},
  {"libc_func", " exit ", CATEGORY_FUNCTION, on_function_exit, NULL},
  {"libc_dl", NULL, CATEGORY_PROCESS, NULL, NULL},
  {"ctftrace", " crash ", CATEGORY_OTHER, on_crash, NULL},
};
/* clang-format on */

static bool lists(const char *names, const char *name) {
  size_t length = strlen(name);
  for (const char *at = names; length && *at && (at = strstr(at + 1, name));)
    if (at[-1] == ' ' && at[length] == ' ')
      return true;
  return false;
}

static const struct meaning *meaning_of(const char *full_name) {
  size_t length = strcspn(full_name, ":");
  for (size_t i = 0; full_name[length] && i < sizeof meanings / sizeof *meanings; i++) {
    const struct meaning *meaning = &meanings[i];
    if (!strncmp(meaning->provider, full_name, length) && !meaning->provider[length] &&
        (!meaning->names || lists(meaning->names, full_name + length + 1)))
      return meaning;
  }
  return NULL;
}

static void learn_call(const struct meaning *meaning, struct event_class_use *use) {
  use->handler = meaning->handler;
  use->detail = meaning->detail;
  use->category = meaning->category;
  use->is_libc = !strncmp(meaning->provider, "libc_", 5);
  use->is_call = use->members[F_duration] >= 0;
  if (use->is_libc)
    use->name = strchr(use->name, ':') + 1;
  /* Any other call on a path or a descriptor counts for that file. */
  if (!use->handler && (use->category == CATEGORY_FILE || use->category == CATEGORY_NET))
    use->handler = use->members[F_path] >= 0 ? on_path_call
                   : use->members[F_fd] >= 0 ? on_descriptor_call
                                             : NULL;
}

/* The scope that an event of this suffix belongs to, or NULL. */
static struct scope *scope_of(struct analysis *analysis, const char *name, const char *suffix) {
  int stem = (int)strlen(name) - (int)strlen(suffix);
  if (stem <= 0 || strcmp(name + stem, suffix) != 0)
    return NULL;
  return scope_named(analysis, analysis_text(analysis, "%.*s", stem, name));
}

static bool is_counter(const struct ctfread_item *item, const struct event_class_use *use) {
  const struct ctfread_value *fields = item->scope[CTFREAD_PAYLOAD];
  return use->members[F_value] == 0 && fields->count == 1 &&
         (is_integer(fields->members) || fields->members->kind == CTFREAD_FLOAT);
}

static void learn_user_event(struct analysis *analysis, const struct ctfread_item *item,
                             struct event_class_use *use) {
  if ((use->subject = scope_of(analysis, use->name, "_begin"))) {
    use->handler = on_scope_begin;
    use->category = CATEGORY_SCOPE;
  } else if ((use->subject = scope_of(analysis, use->name, "_end"))) {
    use->handler = on_scope_end;
    use->category = CATEGORY_SCOPE;
  } else if (is_counter(item, use)) {
    struct counter *counter =
        dict_get(&analysis->counters, use->name, strlen(use->name), sizeof *counter, NULL);
    counter->name = use->name;
    use->subject = counter;
    use->handler = on_counter;
    use->category = CATEGORY_COUNTER;
  }
}

void learn_class(struct analysis *analysis, const struct ctfread_item *item,
                 struct event_class_use *use) {
#define FIELD_TEXT(name) #name,
  static const char *const field_names[FIELD_COUNT] = {FIELDS(FIELD_TEXT)};
  for (int i = 0; i < FIELD_COUNT; i++) {
    int member = ctfread_class_member(item->event_class, CTFREAD_PAYLOAD, field_names[i]);
    use->members[i] = member <= INT16_MAX ? member : -1;
  }
  use->known = true;
  use->is_state = !strcmp(item->name, "ctftrace:stack") || !strcmp(item->name, "ctftrace:module");
  use->tally =
      dict_get(&analysis->tallies, item->name, strlen(item->name), sizeof *use->tally, NULL);
  use->name = dict_key(use->tally);
  const struct meaning *meaning = meaning_of(item->name);
  if (meaning)
    learn_call(meaning, use);
  else
    learn_user_event(analysis, item, use);
}
