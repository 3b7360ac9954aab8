/* A thread follows the trace's files, so a terminal that is slow or gone never holds up the drain.
 * It prints up to the time before which the drain has written all rings, and so in order. */
#include "tools/watch/watch.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/format/libc.h"
#include "common/format/libc_events.h"
#include "common/rules/rules.h"
#include "tools/analysis/top.h"
#include "tools/input/filter.h"
#include "tools/output/printer.h"
#include "tools/pack/key.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

#define WITHOUT_HEAP "*, -libc_mem:*, libc_mem:m*map"
/* These say which file a descriptor is. */
#define FOR_DESCRIPTORS "libc_io:*, libc_net:*, libc_proc:*"

enum { BLOCKED_NS = 500000000, LOOK_EVERY_NS = 200000000, TEXT_AT_A_TIME = 32 << 10 };

struct watch {
  struct watcher watcher;
  const char *key_file;
  struct rules rules;    /* What the user wants to see. */
  struct filter *filter; /* The same, where FOR_DESCRIPTORS is recorded too; else NULL. */
  pthread_t thread;
  bool has_thread;

  pthread_mutex_t lock;
  pthread_cond_t changed;
  struct written written; /* Under the lock, as is the next. */
  bool is_new;

  /* The thread's own. */
  char folder[sizeof(struct written){0}.folder];
  struct ctfread *reader;
  struct descriptor_names *names;
  struct machines machines;
  struct printer printer;
  struct live live;
  struct map told; /* The blocked calls of the last look that have been shown. */
  int64_t looked_ns;
  bool is_unread; /* Standard error is closed or full. */
};

static const struct symbol_flags no_symbol_flags;

/* Output */

/* A write of whole lines within PIPE_BUF is not mixed with the program's own. */
static void flush_lines(struct watch *watch) {
  struct output *out = &watch->printer.out;
  for (const char *from = out->buffer; from < out->at && !watch->is_unread;) {
    size_t size = out->at - from;
    const char *last = size > PIPE_BUF ? memrchr(from, '\n', PIPE_BUF) : NULL;
    ssize_t written = write(STDERR_FILENO, from, last ? (size_t)(last + 1 - from) : size);
    if (written >= 0)
      from += written;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1);
    else
      watch->is_unread = errno != EINTR;
  }
  out_clear(out);
}

static bool is_wanted(struct watch *watch, const struct ctfread_item *event) {
  return !watch->filter ||
         !(starts_with(event->name, "libc_io:") || starts_with(event->name, "libc_net:") ||
           starts_with(event->name, "libc_proc:")) ||
         filter_accepts(watch->filter, event);
}

static void show_item(struct watch *watch, const struct ctfread_item *item) {
  struct printer *printer = &watch->printer;
  printer->files = descriptor_names_take(watch->names, item);
  if (item->kind == CTFREAD_EVENT || item->kind == CTFREAD_STATE) {
    bool is_state = ctfread_class_stream_id(item->event_class) == STATE_STREAM;
    watch->watcher.events_seen += !is_state || ctfread_packet_ring(item) == RING_OF_NOTES;
    if (is_state)
      symbols_feed(printer->symbols, item);
    else if (is_wanted(watch, item))
      print_event(printer, item);
  } else if (item->kind == CTFREAD_DISCARDED || item->kind == CTFREAD_LOST_PACKETS) {
    print_loss(printer, item);
  } else if (item->kind == CTFREAD_DAMAGE) {
    flush_lines(watch);
    complain("%s", item->message);
  }
}

static void show_until(struct watch *watch, uint64_t cycles) {
  const struct output *out = &watch->printer.out;
  ctfread_refresh(watch->reader);
  for (const struct ctfread_item *item;
       !watch->is_unread && (item = ctfread_next_until(watch->reader, cycles));) {
    show_item(watch, item);
    if (out_length(out) > TEXT_AT_A_TIME)
      flush_lines(watch);
  }
  flush_lines(watch);
}

/* Calls that have not returned */

static void show_blocked_call(struct output *out, const struct open_call *call, const char *name,
                              int64_t time_ns, int64_t wait_ns) {
  const struct process *process = call->thread->process;
  out_colour(out, COLOUR_DIM);
  out_local_time(out, time_ns);
  out_colour(out, COLOUR_OFF);
  out_char(out, ' ');
  out_safe_text(out, process->name);
  out_format(out, "[%lld", (long long)process->pid);
  if (call->thread->tid != process->pid)
    out_format(out, "/%lld", (long long)call->thread->tid);
  out_text(out, "] ");
  out_colour(out, COLOUR_NAME);
  out_safe_text(out, name);
  out_colour(out, COLOUR_ALERT);
  out_format(out, " ... blocked for %.1f s", (double)wait_ns / 1e9);
  out_colour(out, COLOUR_OFF);
  if (call->object) {
    out_text(out, " on ");
    out_safe_text(out, call->object);
  }
  out_char(out, '\n');
}

/* Each is shown once, as of `time_ns`, up to which the events have been shown. */
static void show_blocked(struct watch *watch, int64_t time_ns) {
  struct map told = {0};
  struct top top;
  live_look(&watch->live);
  watch->looked_ns = now_on(CLOCK_REALTIME);
  top_build(&top, &watch->live);
  DICT_EACH(const struct open_call, call, top.analysis.open_calls) {
    const struct live_call *seen = top_seen_call(call);
    int64_t wait_ns = (int64_t)call->wait_ns - (watch->looked_ns - time_ns);
    uint64_t key = hash_more(seen->began, call->thread->tid);
    bool was_told = map_find(&watch->told, key);
    if (!was_told && (call->is_hidden || wait_ns < BLOCKED_NS ||
                      (watch->filter && !rules_choose(&watch->rules, seen->name, 0).otherwise)))
      continue;
    map_put(&told, key);
    if (!was_told)
      show_blocked_call(&watch->printer.out, call, seen->name, time_ns, wait_ns);
  }
  top_free(&top);
  map_free(&watch->told);
  watch->told = told;
  flush_lines(watch);
}

/* The thread */

static void close_trace(struct watch *watch) {
  if (!watch->reader)
    return;
  show_until(watch, UINT64_MAX);
  descriptor_names_free(watch->names);
  printer_close(&watch->printer);
  ctfread_close(watch->reader);
  watch->reader = NULL;
}

static void open_trace(struct watch *watch, const char *folder) {
  memcpy(watch->folder, folder, sizeof watch->folder);
  watch->reader = open_reader(folder, watch->key_file,
                              CTFREAD_FOLLOW | CTFREAD_WITH_STATE | CTFREAD_ADDS_TRACES |
                                  DESCRIPTOR_READER_FLAGS);
  watch->names = descriptor_names_new(watch->reader, true);
  watch->machines = (struct machines){0};
  watch->printer = (struct printer){.symbols = symbols_new(&no_symbol_flags, true),
                                    .machines = &watch->machines};
  out_open_memory(&watch->printer.out);
  printer_open(&watch->printer);
  watch->printer.out.colour = wants_colour(STDERR_FILENO);
  if (watch->filter)
    filter_forget_classes(watch->filter);
}

static void *follow_trace(void *context) {
  struct watch *watch = context;
  struct written written = {0};
  watch->live = (struct live){symbols_new(&no_symbol_flags, false), .pid = getpid()};
  while (!written.is_all && !watch->is_unread) {
    pthread_mutex_lock(&watch->lock);
    while (!watch->is_new)
      pthread_cond_wait(&watch->changed, &watch->lock);
    watch->is_new = false;
    written = watch->written;
    pthread_mutex_unlock(&watch->lock);
    /* The drain starts a new trace where someone has removed the first. */
    if (*written.folder && strcmp(written.folder, watch->folder) != 0) {
      close_trace(watch);
      open_trace(watch, written.folder);
    }
    if (!watch->reader || written.is_all)
      continue;
    show_until(watch, written.until.ticks);
    if (llabs(now_on(CLOCK_REALTIME) - watch->looked_ns) >= LOOK_EVERY_NS)
      show_blocked(watch, (int64_t)written.until.wall_ns);
  }
  close_trace(watch);
  if (watch->is_unread)
    watch->watcher.events_seen = UINT64_MAX;
  live_free(&watch->live);
  symbols_free(watch->live.symbols);
  map_free(&watch->told);
  return NULL;
}

/* Signals are for the main thread. */
static void start_thread(struct watch *watch) {
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
  watch->has_thread = !pthread_create(&watch->thread, NULL, follow_trace, watch);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void await_thread(struct watch *watch) {
  for (;;) {
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_sec++;
    if (pthread_timedjoin_np(watch->thread, NULL, &soon) != ETIMEDOUT)
      return;
    if (watch->watcher.must_stop()) {
      watch->watcher.was_cut_short = true;
      return;
    }
  }
}

static void take_written(struct watcher *watcher, const struct written *written) {
  struct watch *watch = (struct watch *)watcher;
  pthread_mutex_lock(&watch->lock);
  watch->written = *written;
  watch->is_new = true;
  pthread_cond_signal(&watch->changed);
  pthread_mutex_unlock(&watch->lock);
  if (!watch->has_thread)
    start_thread(watch);
  if (written->is_all)
    watch->has_thread ? await_thread(watch) : (void)follow_trace(watch);
}

/* Rules */

static bool may_show_descriptors(const struct rules *rules) {
#define NAME(provider, name, ...) "libc_" #provider ":" #name,
#define VARIANT(...)
  static const char *const events[] = {LIBC_EVENTS(NAME, VARIANT)};
  for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
    struct rule_choice choice = rules_choose(rules, events[i], 0);
    for (const struct libc_field *field = libc_event_named(events[i])->fields; field->name; field++)
      if ((choice.otherwise || choice.conditional) &&
          (field->meaning == LIBC_MEANS_FD || field->meaning == LIBC_MEANS_DIRFD))
        return true;
  }
  return false;
}

static void join_rules(char to[RULES_MAX_TEXT], const char *first, const char *second,
                       struct rules *parsed) {
  char text[RULES_MAX_TEXT];
  struct rules_error error;
  if (!format_into(text, sizeof text, "%s%s%s", first, *first && *second ? ", " : "", second) ||
      !rules_parse(parsed, text, &error))
    die(EXIT_USAGE, "--events: too long for the rules that --print adds; join some with *");
  memcpy(to, text, sizeof text);
}

void watch_prepare(struct record_options *options, bool has_heap) {
  static struct watch watch = {{.take = take_written},
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER};
  static struct rules recorded;
  const struct settings *settings = &options->settings;
  if (settings->flight || options->send)
    die(EXIT_USAGE, "--print reads the trace as it is written here, so it does not go with %s",
        options->send ? "--send" : "--flight");
  char *events = watch.watcher.events;
  bool is_default = !strcmp(settings->events, "*") && !options->has_events;
  join_rules(events, settings->events, "", &watch.rules);
  bool starts_from_all = is_default || (watch.rules.count && !watch.rules.rule[0].column);
  if (starts_from_all && !has_heap && !strstr(settings->events, "libc_mem"))
    join_rules(events, WITHOUT_HEAP, is_default ? "" : settings->events, &watch.rules);
  /* A trace that is kept has only what the user asked for. */
  if (!settings->output[0] && !is_default && may_show_descriptors(&watch.rules)) {
    watch.filter = filter_new(events, NULL, NULL, 0, NULL, &watch.machines);
    join_rules(events, events, FOR_DESCRIPTORS, &recorded);
  }
  watch.key_file = options->packing.key_file;
  options->watcher = &watch.watcher;
}
