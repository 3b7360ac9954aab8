/* Drains the buffers of a tree of processes; see tree.h. */
#include "tools/control/tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/format/environment.h"
#include "common/format/files.h"
#include "libctftrace/ctf/known.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"
#include "tools/control/tracees.h"
#include "tools/util/message.h"

struct member {
  struct buffer buffer; /* Its header is NULL once it could not be finished, and is left alone. */
  struct drain drain;
  struct member *next;
};

void tree_watch_rules(struct tree *tree, const char *source, const char *rules) {
  struct watched_rules *watched = &tree->watches[tree->watch_count];
  struct rules_error error;
  watched->source = source;
  watched->check.rules = &watched->rules;
  tree->watch_count +=
      rules_parse(&watched->rules, rules, &error) && rules_need_checking(&watched->rules);
}

void tree_note_event(const char *description, void *context) {
  struct tree *tree = context;
  for (size_t i = 0; i < tree->watch_count; i++)
    known_event(description, &tree->watches[i].check);
}

/* Where shared memory has no space for it, the page goes into the trace directory. */
static void create_page(struct tree *tree, const struct settings *settings) {
  uint32_t unique;
  sys_random(&unique, sizeof unique);
  snprintf(tree->page_path, sizeof tree->page_path,
           SHARED_MEMORY_DIR "/" SHARED_FILE_PREFIX "%016llx" PAGE_INFIX "%08x",
           (unsigned long long)tree->directory_id, unique);
  int error = recording_create(&tree->recording, tree->page_path, settings, tree->directory_id);
  if (!error)
    return;
  snprintf(tree->page_path, sizeof tree->page_path, "%s/.ctftrace" PAGE_INFIX "%08x",
           settings->output[0] ? settings->output : "/tmp", unique);
  if (recording_create(&tree->recording, tree->page_path, settings, tree->directory_id))
    die(EXIT_FAILED, "cannot use " SHARED_MEMORY_DIR ": %s", error_text(error));
  warning("cannot use " SHARED_MEMORY_DIR ": %s; the buffers are in System V shared memory",
          error_text(error));
}

void tree_open(struct tree *tree, const struct settings *settings, uint64_t directory_id) {
  tree->settings = *settings;
  tree->directory_id = directory_id;
  create_page(tree, settings);
  struct recording *recording = tree->recording;
  const char *given = getenv(OUTPUT_VARIABLE);
  snprintf(recording->given_output, sizeof recording->given_output, "%s", given ? given : "");
  recording->external = 1;
  tree->token = recording->token;

  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&recording->launcher.mutex, &kind);
  pthread_mutex_lock(&recording->launcher.mutex);
}

static void attach(struct buffer_address address, void *context) {
  struct tree *tree = context;
  for (const struct member *known = tree->members; known; known = known->next)
    if (address.name
            ? !strcmp(known->buffer.name, address.name)
            : known->buffer.backing == BACKING_SYSV && known->buffer.segment == address.segment)
      return;
  struct member *member = must_have(calloc(1, sizeof *member));
  struct buffer *buffer = &member->buffer;
  int error = buffer_open(buffer, address, false);
  if (!error && buffer->header->token == tree->token && buffer_claim(buffer)) {
    member->drain = (struct drain){.buffer = buffer,
                                   .output = tree->settings.output,
                                   .recording = tree->recording,
                                   .sink = tree->sink};
    drain_init(&member->drain);
    member->next = tree->members;
    tree->members = member;
    return;
  }
  if (!error)
    buffer_close(buffer);
  tree->must_retry |= error == -EMFILE || error == -ENFILE || error == -ENOMEM;
  free(member);
}

static const char *cause_of_death(const struct tree *tree, const struct member *member,
                                  char text[64]) {
  const struct child *child = tree->child;
  char name[16];
  if (!child->ended || member->buffer.header->process.pid != (uint32_t)child->pid)
    return DIED_UNSEEN;
  signal_name(WTERMSIG(child->status), name);
  if (WIFSIGNALED(child->status))
    snprintf(text, 64, CAUSE_KILLED "%s", name);
  else
    snprintf(text, 64, "exit status %d", WEXITSTATUS(child->status));
  return text;
}

static void count(struct tree *tree, struct member *member, bool failed) {
  const struct buffer_header *header = member->buffer.header;
  struct buffer_totals rings = buffer_totals(&member->buffer);
  struct tree_totals *totals = &tree->totals;
  totals->processes += rings.written || rings.discarded;
  totals->declared += header->slot_count > 1;
  totals->events += rings.written + header->state.copy[header->state.current & 1].events_total;
  totals->discarded += rings.discarded;
  totals->bytes += header->bytes_written;
  totals->snapshots += header->snapshots;
  totals->unwritten += member->drain.unwritten;
  totals->unfinished += failed;
  if (tree->watch_count)
    registered_events(&member->buffer, tree_note_event, tree);
}

/* Returns the link to go on from. */
static struct member **finish(struct tree *tree, struct member **link, const char *cause) {
  struct member *member = *link;
  member->drain.complained = tree->complained;
  bool failed = drain_finish(&member->drain, cause);
  tree->complained |= member->drain.complained;
  count(tree, member, failed);
  drain_park(&member->drain);
  drain_free(&member->drain);
  buffer_close(&member->buffer);
  if (failed)
    return &member->next;
  *link = member->next;
  free(member);
  return link;
}

/* A process that dies says nothing, so it is looked for: whenever something happens that makes a
 * death likely, and else once a second. */
uint64_t tree_step(struct tree *tree, bool something_ended) {
  uint32_t registrations = LOAD_ACQUIRE(tree->recording->registrations);
  uint64_t now = monotonic_ns();
  bool is_due = now >= tree->next_look_ns;
  bool has_news = registrations != tree->registrations_seen || (is_due && tree->must_retry);
  if (has_news) {
    tree->registrations_seen = registrations;
    tree->must_retry = false;
    buffers_find(tree->directory_id, attach, tree);
  }
  if (is_due)
    tree->next_look_ns = now + SECOND;
  uint64_t idle_ns = tree->next_look_ns - now;
  for (struct member **link = &tree->members; *link;) {
    struct member *member = *link;
    uint32_t ending =
        member->buffer.header ? LOAD_ACQUIRE(member->buffer.header->ending) : ENDING_NONE;
    bool may_be_dead = member->buffer.header && (is_due || has_news || something_ended || ending);
    char cause[64];
    if (ending == ENDING_CRASH || (may_be_dead && !buffer_owner_lives(&member->buffer))) {
      link = finish(tree, link, cause_of_death(tree, member, cause));
      continue;
    }
    if (member->buffer.header) {
      /* One timer for all, so that many idle processes cost one wake-up. */
      member->drain.next_flush_ns = is_due ? now : tree->next_look_ns;
      member->drain.complained = tree->complained;
      idle_ns = smaller(idle_ns, drain_step(&member->drain));
      tree->complained |= member->drain.complained;
    }
    link = &member->next;
  }
  return idle_ns;
}

void tree_finish(struct tree *tree) {
  static struct rules_change change;
  /* From here on no new process makes a buffer, and no thread waits for space. */
  pthread_mutex_unlock(&tree->recording->launcher.mutex);
  buffers_find(tree->directory_id, attach, tree);
  for (struct member **link = &tree->members; *link;) {
    struct member *member = *link;
    char cause[64];
    if (!member->buffer.header) {
      link = &member->next;
    } else if (buffer_owner_lives(&member->buffer)) {
      tree->totals.left_running++;
      rules_append(member->buffer.header, "-*", &change);
      link = finish(tree, link, "ctftrace record was interrupted");
    } else {
      link = finish(tree, link, cause_of_death(tree, member, cause));
    }
  }
}

void tree_close(struct tree *tree) {
  unlink(tree->page_path);
  for (struct member *next; tree->members; tree->members = next) {
    next = tree->members->next;
    free(tree->members);
  }
}
