/* Finds, maps and removes the buffers of a recording. */
#include "libctftrace/drain/members.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/sys.h"

enum { BLOCK_SIZE = 65536, MOST_MAPPED = 2048, GUEST_MAPPED = 4 };

static struct member *new_member(struct drain *drain) {
  struct member *block = drain->free_members ? NULL : pages_alloc(BLOCK_SIZE);
  if (block) {
    text_add_bytes(&drain->blocks, &block, sizeof(void *));
    drain->free_members = block;
  }
  struct member *member = drain->free_members;
  /* A block is handed out from its start, so that only what is in use is resident. */
  bool is_fresh = member && !member->serial &&
                  (uintptr_t)(member + 2) <=
                      ((uintptr_t *)(drain->blocks.bytes + drain->blocks.length))[-1] + BLOCK_SIZE;
  if (member)
    drain->free_members = is_fresh ? member + 1 : member->next;
  return member;
}

static void add_member(struct drain *drain, uint32_t serial, uint32_t pid, int segment) {
  size_t low = 0, count = member_count(drain);
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (member_at(drain, middle)->serial < serial)
      low = middle + 1;
    else
      high = middle;
  }
  if (!serial || (low < count && member_at(drain, low)->serial == serial))
    return;
  struct member *member = new_member(drain);
  if (member && !drain->blocks.failed)
    text_add_bytes(&drain->members, &member, sizeof(void *));
  if (member_count(drain) == count)
    return;
  *member = (struct member){.serial = serial, .pid = pid, .segment = segment, .is_wanted = true};
  struct member **table = (struct member **)drain->members.bytes;
  memmove(table + low + 1, table + low, (count - low) * sizeof(void *));
  table[low] = member;
}

static bool found_file(int dir, const char *name, void *drain) {
  (void)dir;
  struct number serial, pid;
  if (read_number(&name, &serial) && *name++ == '-' && read_number(&name, &pid) && !*name)
    add_member(drain, serial.integer, pid.integer, -1);
  return true;
}

static void found_segment(int segment, uint32_t user, void *context) {
  (void)user;
  struct drain *drain = context;
  struct buffer buffer;
  for (size_t i = 0; i < member_count(drain); i++)
    if (member_at(drain, i)->segment == segment)
      return;
  if (buffer_open_segment(&buffer, segment))
    return;
  if (buffer.header->token == drain->journal->config.token)
    add_member(drain, buffer.header->serial, buffer.header->process.pid, segment);
  buffer_close(&buffer);
}

/* The buffers that this drain knows, or that any has finished. */
static uint32_t count_accounted_for(const struct drain *drain) {
  uint32_t count = LOAD(drain->page->released);
  for (size_t i = 0; i < member_count(drain); i++) {
    const struct member *member = member_at(drain, i);
    count += !member->is_gone && !(member->buffer && LOAD(member->buffer->header->finished));
  }
  return count;
}

void members_find(struct drain *drain) {
  uint64_t began = monotonic_ns();
  uint32_t published = LOAD_ACQUIRE(drain->page->published);
  if (drain->own)
    add_member(drain, drain->own->header->serial, drain->own->header->process.pid,
               drain->own->segment);
  if (!drain->recording->path[0] || drain->is_removed)
    return;
  int error = sys_list(AT_FDCWD, drain->recording->path, found_file, drain);
  if (LOAD(drain->page->segments))
    segments_find(drain->journal->config.directory_id, found_segment, drain);
  drain->has_lost_member |=
      error && members_are_unlinked(drain) && published > count_accounted_for(drain);
  if (error && !drain->is_unlinked)
    STORE(drain->error, error);
  else
    drain->published_seen = published;
  /* In a large tree, listing takes no more than a twentieth of the time. */
  drain->next_listing_ns = began + 20 * (monotonic_ns() - began);
}

void members_hold(struct drain *drain) {
  sys_list(AT_FDCWD, drain->recording->path, found_file, drain);
  for (size_t i = 0; i < member_count(drain); i++)
    if (!member_map(drain, member_at(drain, i), NULL))
      member_rest(drain, member_at(drain, i));
}

static bool is_own(const struct drain *drain, const struct member *member) {
  return drain->own && drain->own->header->serial == member->serial;
}

static void note_space(struct drain *drain, struct member *member, uint64_t space) {
  drain->space_kept += space - member->space_kept;
  member->space_kept = space;
}

static void unmap(struct drain *drain, struct member *member) {
  if (member->is_pooled)
    drain->pool->remove(drain->pool, member);
  pages_free(member->ring_is_queued, RING_LIMIT);
  member->ring_is_queued = NULL;
  member->is_pooled = false;
  if (member->buffer == &member->mapping) {
    buffer_close(member->buffer);
    drain->mapped_count--;
    note_space(drain, member, 0);
  }
  member->buffer = NULL;
}

void member_forget_look(struct member *member) {
  if (member->look)
    pages_free(member->look, member->look->size);
  if (member->listing)
    pages_free(member->listing, member->listing->size);
  member->look = NULL;
  member->listing = NULL;
}

static void forget_readings(struct member *member) {
  if (member->readings)
    text_free(&member->readings->threads);
  pages_free(member->readings, sizeof *member->readings);
  member->readings = NULL;
}

void members_compact(struct drain *drain) {
  struct member **table = (struct member **)drain->members.bytes;
  size_t kept = 0;
  drain->live_count = drain->ring_total = 0;
  for (size_t i = 0; i < member_count(drain); i++) {
    struct member *member = table[i];
    if (member->is_gone && !LOAD_ACQUIRE(member->pins)) {
      member_forget_look(member);
      forget_readings(member);
      unmap(drain, member);
      member->next = drain->free_members;
      drain->free_members = member;
    } else {
      table[kept++] = member;
      drain->live_count += !member->has_ended;
      drain->ring_total += member->ring_count;
    }
  }
  text_cut(&drain->members, kept * sizeof(void *));
}

void members_free(struct drain *drain) {
  for (size_t i = 0; i < member_count(drain); i++) {
    member_forget_look(member_at(drain, i));
    forget_readings(member_at(drain, i));
    pages_free(member_at(drain, i)->marks, sizeof(struct own_marks));
    unmap(drain, member_at(drain, i));
  }
  for (size_t at = 0; at < drain->blocks.length; at += sizeof(void *))
    pages_free(*(void **)(drain->blocks.bytes + at), BLOCK_SIZE);
  text_free(&drain->members);
  text_free(&drain->blocks);
}

static void file_name(const struct member *member, char name[24]) {
  format_into(name, 24, "%u-%u", member->serial, member->pid);
}

static void remove_buffer(const struct drain *drain, const struct member *member) {
  char path[RECORDING_PATH_SIZE + 32], name[24];
  file_name(member, name);
  if (member->segment >= 0)
    segment_remove(member->segment);
  else if (drain->recording->path[0] &&
           format_into(path, sizeof path, "%s/%s", drain->recording->path, name))
    sys_call(SYS_unlinkat, AT_FDCWD, path, 0);
}

bool members_are_unlinked(struct drain *drain) {
  return drain->is_unlinked |=
         drain->journal && drain->journal_fd >= 0 && sys_is_deleted(drain->journal_fd);
}

static int open_file(struct drain *drain, struct member *member) {
  char name[24];
  file_name(member, name);
  int fd = recording_file(drain->recording->path, name);
  if (fd == -ENOENT && members_are_unlinked(drain)) {
    member->is_gone = !member->buffer;
    drain->has_lost_member |= member->is_gone && !member->is_whole;
  } else if (fd == -ENOENT) {
    /* In another root, the whole folder is out of sight. */
    member->is_gone |= sys_call(SYS_faccessat, AT_FDCWD, drain->recording->path, F_OK) == 0;
  }
  return fd;
}

/* With no file, there is no lock to ask. A pid may be another namespace's, so it counts only at the
 * end, when nothing more is read anyway. */
static bool is_surely_dead(const struct drain *drain, const struct member *member) {
  return drain->is_unlinked &&
         (recording_is_empty(drain->recording, drain->journal_fd) ||
          (drain->is_finishing && sys_call(SYS_kill, member->pid, 0) == -ESRCH));
}

bool member_lives(struct drain *drain, struct member *member) {
  if (is_own(drain, member))
    return true;
  if (member->segment >= 0)
    return member->buffer && segment_owner_lives(member->segment);
  int fd = open_file(drain, member);
  bool lives = fd < 0 ? !member->is_gone && !is_surely_dead(drain, member) : file_owner_lives(fd);
  sys_close(&fd);
  return lives;
}

static void keep_from_children(const struct buffer *buffer) {
  pages_keep_from_children(buffer->header, HEAD_SIZE);
  pages_keep_from_children(buffer->catalog_read.bytes, buffer->catalog_read.size);
  pages_keep_from_children(buffer->next_ring.bytes, buffer->next_ring.size);
}

static int map_file(struct drain *drain, struct member *member, bool *lives) {
  enum { PATIENCE = 60 };
  int fd = open_file(drain, member);
  if (fd < 0)
    return fd;
  /* Life is asked about first: what a buffer holds after its owner's death is all of it. */
  *lives = file_owner_lives(fd);
  int error = buffer_open_file(&member->mapping, fd);
  if (error == -EAGAIN && !*lives && ++member->rounds_unborn > PATIENCE)
    error = -EBADMSG;
  if (!error && drain->is_guest)
    keep_from_children(&member->mapping);
  sys_close(&fd);
  return error;
}

int member_map(struct drain *drain, struct member *member, bool *lives) {
  if (is_own(drain, member))
    member->buffer = drain->own;
  if (member->buffer) {
    if (lives)
      *lives = member_lives(drain, member);
    member->is_gone |= LOAD(member->buffer->header->finished) && !drain->is_removed;
    return member->is_gone ? -ENOENT : 0;
  }
  int error = member->segment < 0 ? map_file(drain, member, lives ? lives : &(bool){0})
                                  : buffer_open_segment(&member->mapping, member->segment);
  if (!error && member->mapping.header->token != drain->journal->config.token) {
    buffer_close(&member->mapping);
    error = -EBADMSG;
  }
  if (error == -EBADMSG || error == -EPROTONOSUPPORT) {
    STORE(drain->page->damaged_pid, member->rounds_unborn ? 0 : member->pid);
    remove_buffer(drain, member);
    error = -ENOENT;
    member->is_gone = true;
  }
  member->is_gone |= error == -ENOENT && member->segment >= 0;
  if (error)
    return error;
  member->buffer = &member->mapping;
  drain->mapped_count++;
  if (lives && member->segment >= 0)
    *lives = member_lives(drain, member);
  return 0;
}

/* Where address space is scarce, a traced program lends it for one buffer, and others a quarter. */
static bool keeps_too_many(const struct drain *drain) {
  uint64_t space = smaller(sys_limit(RLIMIT_AS), sizeof(void *) < 8 ? 3ULL << 30 : UINT64_MAX);
  if (drain->is_guest)
    return drain->mapped_count > (space == UINT64_MAX ? GUEST_MAPPED : 1);
  return drain->mapped_count > (drain->space_kept > space / 4 ? 1 : MOST_MAPPED);
}

void member_rest(struct drain *drain, struct member *member) {
  const struct buffer *buffer = &member->mapping;
  if (member->buffer == buffer)
    note_space(drain, member, HEAD_SIZE + buffer->catalog_read.size + buffer->ring_space);
  /* An attachment would pass for its owner with the next drain. */
  if (!LOAD_ACQUIRE(member->pins) &&
      (member->segment >= 0 ||
       (!drain->is_unlinked && ((member->has_ended && drain->is_guest) || keeps_too_many(drain)))))
    unmap(drain, member);
}

bool member_matters(const struct member *member) {
  const struct buffer_header *header = member->buffer->header;
  return !header->process.forked || LOAD(header->ring_count) || LOAD(header->discarded) ||
         LOAD(header->holding_count) || LOAD(buffer_activities(header)->depth);
}

void member_answer(const struct member *member, uint32_t *done, uint32_t ticket, int error) {
  if (LOAD(*done) == ticket)
    return;
  STORE(member->buffer->header->request_error, error);
  STORE_RELEASE(*done, ticket);
  futex_wake(done);
}

void member_release(struct drain *drain, struct member *member, int error) {
  struct buffer_header *header = member->buffer->header;
  if (!LOAD(header->finished)) {
    STORE_RELEASE(header->finished, 1);
    ADD(drain->page->released, 1);
    ADD(drain->page->budgets[member->buffer->backing].used, -LOAD(header->reserved));
    ADD(drain->page->silent, -!!LOAD(header->silent));
    ADD(drain->page->segments, -(member->segment >= 0 && drain->recording->path[0]));
  }
  remove_buffer(drain, member);
  member_answer(member, &header->flush_done, LOAD(header->flush_requested), error);
  member->is_gone = true;
}
