/* Inside the analysis: the handlers of events, and what else its files call in one another. */
#pragma once

#include "tools/analysis/event.h"
#include "tools/analysis/exchanges.h"
#include "tools/analysis/table.h"
#include "tools/analysis/times.h"

/* analysis.c */

/* The ring or stream that a packet's events were recorded in. */
struct stream_key {
  uint64_t image, is_ring, number;
};
struct stream_key stream_key(const struct ctfread_item *item);

/* Whether packets are missing before this one of a version 1 stream, which has no CTFREAD_GAP.
 * `*number` keeps the highest of their numbers. */
bool follows_gap(const struct ctfread_item *packet, bool has_earlier, int64_t *number);

/* Makes `event` of an item, as for one that does not count, but calls no handler. */
bool analysis_locate(struct analysis *analysis, const struct ctfread_item *item,
                     struct event *event);

/* allocators.c */

event_handler on_other_allocator;
void check_other_allocator(struct image *image, const char *call);
void allocators_finish(struct analysis *analysis);

/* classes.c */

/* Whether such events are the tracer's own, which no figure counts. */
bool is_state_event(const char *name);
bool changes_descriptors(enum libc_action action);
void learn_class(struct analysis *analysis, const struct ctfread_item *item,
                 struct class_info *info);

enum category category_of_call(const struct libc_event *call);

/* processes.c */

struct image *image_of(struct analysis *analysis, const struct ctfread_item *item, int64_t time_ns);
struct thread *thread_of(struct analysis *analysis, const struct event *event);

static inline struct process *process_of(struct analysis *analysis, const struct event *event) {
  return thread_of(analysis, event)->process;
}

static inline struct descriptors *descriptors_of(struct analysis *analysis,
                                                 const struct event *event) {
  return &process_of(analysis, event)->descriptors;
}

event_handler on_fork, on_clone, on_vfork, on_spawn, on_exec, on_wait, on_exit_call, on_crash;
event_handler on_thread_start, on_new_thread, on_status, on_process_end, on_spawn_path;
/* The latest that the image has had, or NULL. */
struct thread *thread_with_tid(const struct image *image, int64_t tid);
/* The same in the event's image, where it is made if need be. */
struct thread *thread_numbered(struct analysis *analysis, const struct event *event, int64_t tid);
void processes_finish(struct analysis *analysis);
void processes_free(struct analysis *analysis);

/* survey.c */

void survey_start(struct analysis *analysis);
/* In place of a survey, for a trace that still grows: an image's descriptors are unknown from its
 * first gap on. False where the item tells of a gap in no known image. */
bool survey_as_it_comes(struct analysis *analysis, const struct ctfread_item *item);

/* coverage.c */

struct coverage *coverage_of(struct analysis *analysis, const struct ctfread_trace *trace);
/* Call before an image's event that is not earlier than its `coverage_due_ns`. */
void coverage_advance(struct analysis *analysis, struct image *image,
                      const struct ctfread_item *item, int64_t now_ns);
/* Takes a packet, a loss, a gap or damage, with the stream that it is about. */
void coverage_take(struct analysis *analysis, const struct ctfread_item *item,
                   struct stream *stream);
/* Whether the events show the leaks of an image: no gap that is still to come may hide the end of
 * what is live, and the tracer's table does not stand in for them. */
bool coverage_shows_leaks(const struct analysis *analysis, const struct image *image,
                          enum holding_kind kind);
/* The same for the descriptors that it leaves open. */
bool coverage_shows_closes(const struct analysis *analysis, const struct image *image);
/* What the tracer's table has for the descriptor of a call; or NULL. */
struct file *coverage_file(const struct event *event, int64_t fd, int64_t start_ns);
struct file *coverage_closed_file(const struct event *event, int64_t fd, int64_t tid);
void coverage_finish(struct analysis *analysis);
void coverage_free(struct analysis *analysis);

/* counters.c */

event_handler on_counter;
extern const struct column counter_columns[];
void fill_counters(struct analysis *analysis, struct table *table);

/* failures.c */

/* Does nothing if `error` is 0. `call` must last. */
void failure_add(struct analysis *analysis, const struct event *event, const char *call,
                 const char *path, int error);
event_handler on_load, on_look_up;
extern const struct column failure_columns[];
void fill_failures(struct analysis *analysis, struct table *table);

/* left_open.c */

/* Lists what a process has open now. Only the first call for each process does. */
void left_open_take(struct analysis *analysis, struct process *process);
void left_open_take_all(struct analysis *analysis);

/* file_names.c */

/* The kinds of files, which are compared by their addresses. */
extern const char FILE_KIND[], PIPE_KIND[], SOCKET_KIND[], OTHER_KIND[];
/* For a name as /proc/PID/fd gives it. */
const char *kind_of_inherited(const char *name, size_t length);

/* is_relative_address() for a text with no NUL. */
bool is_relative_socket(const char *address, size_t length);

/* Each of these makes the file if need be. */
struct file *file_named(struct analysis *analysis, const char *kind, const char *name,
                        size_t length);
struct file *file_called(struct analysis *analysis, const char *kind, const char *name);
/* `kind` is an enum descriptor_kind. */
struct file *file_of_kind(struct analysis *analysis, uint64_t kind, const char *name,
                          size_t length);
/* The path `text`, relative to the folder `base`. */
struct file *file_under(struct analysis *analysis, const char *kind, const char *base,
                        const char *text, size_t size);
/* Where a relative path starts: a folder's path, or a stand-in. `fd` may be AT_FDCWD. */
const char *directory_at(struct analysis *analysis, const struct event *event, int64_t fd);
struct file *file_at_path(struct analysis *analysis, const struct event *event, enum field field);
/* Things with no name of their own are summed by the program that made them: "(pipe of make)". */
struct file *file_of_program(struct analysis *analysis, const struct event *event, const char *kind,
                             const char *what);
struct file *file_with_no_name(struct analysis *analysis, const char *program, int64_t fd);

/* Whether the tracer's table of descriptors is that of the event's process. */
bool has_tracer_names(struct analysis *analysis, const struct event *event);
/* The file of a descriptor when a call began; NULL if neither the events nor that table name it. */
struct file *known_file(struct analysis *analysis, const struct event *event, int64_t fd);
/* What a call counts for where that is NULL. */
struct file *stand_in_file(struct analysis *analysis, const struct event *event, int64_t fd);
/* The first of those two that there is. */
struct file *file_in_use(struct analysis *analysis, const struct event *event, int64_t fd);
static inline struct file *file_of(struct analysis *analysis, const struct event *event,
                                   enum field field) {
  return file_in_use(analysis, event, integer(event, field));
}
/* False for a stand-in, and for the paths below one. */
bool is_true_name(const char *name);

/* files.c */

event_handler on_acquired;
event_handler on_inherited, on_open, on_reopen, on_shared_open, on_unnamed_open, on_pipe, on_dup;
event_handler on_fcntl, on_close, on_close_range, on_popen, on_pclose, on_rename, on_untracked;
event_handler on_descriptor_call, on_stream_call, on_path_call, on_symlink, on_chdir;
void count_call(struct analysis *analysis, struct event *event, struct file *file);
void count_open(struct analysis *analysis, const struct event *event, struct file *file);
/* The fields hold the new descriptors. The second function also counts the call. */
void open_descriptor(struct analysis *analysis, const struct event *event, enum field field,
                     struct file *file);
void open_pair(struct analysis *analysis, struct event *event, struct file *file, enum field first,
               enum field second);

/* sockets.c */

event_handler on_socket, on_socket_pair, on_bind, on_connect, on_accept;
/* The peer that a call names, or else the descriptor's file. `is_given`: the program gave the
 * address, and not the kernel. */
struct file *far_end(struct analysis *analysis, const struct event *event, bool is_given);
/* For a send: does what a connect would, if it has MSG_FASTOPEN. */
void connect_if_fast_open(struct analysis *analysis, const struct event *event, struct file *peer);
/* False for a path whose folder is not known. */
bool is_true_address(const struct file *file);
bool is_local_address(const struct file *file);

/* transfers.c */

event_handler on_read, on_write, on_read_or_write, on_buffer_write, on_transfer;
event_handler on_start_read, on_start_write, on_finish;
/* Fills in what a call has read or written, after its handler. */
void describe_bytes(struct analysis *analysis, const struct event *event, struct step *step);

/* flows.c */

event_handler on_flow;
/* Tells the observers of one end of an async run. */
void flows_pass(struct analysis *analysis, const struct event *event, const struct scope *scope);
/* A run is over. Unless it `holds` them, the flow points within it become steps of their own. */
void flows_settle(struct analysis *analysis, const struct run *run, bool holds);

/* functions.c */

event_handler on_function_entry, on_function_exit;
void functions_free(struct image *image);

/* memory.c */

event_handler on_allocate, on_reallocate, on_free, on_sample_block, on_free_sample;
/* Counts a block, or with a `distance` all that a sample stands for, as never freed. */
void add_leak(struct heap_use *use, uint64_t size, uint32_t distance);
/* The same for a block of an image's heap. */
void add_heap_leak(struct analysis *analysis, const struct image *image, struct heap_use *use,
                   uint64_t size, uint32_t distance);
void memory_window_opens(struct analysis *analysis);
/* Lets go of an image's blocks. They are leaks, unless an exec or a gap took them. */
void memory_let_go(struct analysis *analysis, struct image *image, bool leaks);
/* The same for its mappings too. */
void memory_end_image(struct analysis *analysis, struct image *image, bool leaks);
/* Whether it has blocks in use, by its events or by the tracer's table. */
static inline bool memory_is_held(const struct image *image) {
  return image->blocks.count || image->holds_samples;
}
void memory_finish(struct analysis *analysis);
/* The stack that allocated the block around an address, or NULL. Sets `*block` if there is one. */
const struct stack *memory_allocator_of(struct analysis *analysis, const struct image *image,
                                        uint64_t address, uint64_t *block);

/* mappings.c */

event_handler on_map, on_remap, on_unmap;
void mappings_let_go(struct analysis *analysis, struct image *image, bool leaks);

/* holdings.c */

event_handler on_holding;
/* For the survey: takes an event of a listing; and once the gaps are known, decides on its use. */
void listing_survey(struct coverage *coverage, const struct ctfread_item *item);
void listing_conclude(const struct analysis *analysis, struct coverage *coverage);

/* locks.c */

event_handler on_lock_wait, on_idle_wait;
/* The static variable at that place, or else the address. */
const char *lock_name(struct analysis *analysis, struct place *place, uint64_t address);
/* A wait with no address, such as a sleep, is known by its function. */
struct lock *lock_of(struct analysis *analysis, struct image *image, uint64_t address,
                     const char *kind, const char *function, bool idle);
void lock_add_wait(struct analysis *analysis, struct lock *lock, const struct thread *thread,
                   const struct stack *stack, int64_t end_ns, uint64_t duration);
/* A lock that comes to lie at the same address is another. */
/* Gives sleeps, polls and joins a row for each call site. */
void locks_finish(struct analysis *analysis);
void locks_end_with_block(struct image *image, uint64_t block);

/* open_calls.c */

/* What the caller of open_call_describe() is left to name. */
struct call_object {
  const struct libc_event *row; /* NULL if it is not known. */
  bool is_wait;                 /* For a lock, or for work. */
  uint64_t lock;                /* Its address, or 0. */
  int32_t fds[2];               /* Below 0 where there is none. */
};

/* `object` is as in the thread's activity. */
struct call_object open_call_describe(struct analysis *analysis, struct open_call *call,
                                      const char *full_name, uint64_t object);
/* Makes its `object` of its `files`, if it has any. */
void open_call_name_files(struct analysis *analysis, struct open_call *call);
void open_call_note_nesting(struct open_call *outer, struct open_call *inner);
event_handler on_in_call;
/* For each call's event, where its image has_open_calls. */
void open_calls_note_return(struct analysis *analysis, const struct event *event);
void open_calls_finish(struct analysis *analysis);

/* peers.c */

/* Each takes a call on the descriptor `fd`, whose far end is the socket `peer`. */
void peer_connect(struct analysis *analysis, const struct event *event, struct file *peer,
                  int64_t fd);
void peer_write(struct analysis *analysis, const struct event *event, struct file *peer,
                int64_t fd);
void peer_read(struct analysis *analysis, const struct event *event, struct file *peer, int64_t fd);
/* The program has asked how its connect went. Returns whether one was in progress. */
bool peer_check(struct analysis *analysis, const struct event *event, struct file *peer,
                int64_t fd);
/* For a call in progress: whether a connect or a request on its descriptor is being timed. */
bool peer_is_awaited(struct analysis *analysis, const struct event *event, int64_t fd);

/* For all descriptors of a process that has ended, or when the trace has. */
void peers_leave_with(struct process *process);

void peers_finish(struct analysis *analysis);
void peers_free(struct analysis *analysis);

/* Whether bytes moved to or from a network address that may be a client's or a server's. */
bool has_unknown_role(const struct file *file);
struct cell latency_cell(const struct file *file);

extern const struct column peer_columns[], client_columns[];
void fill_peers(struct analysis *analysis, struct table *table);
void fill_clients(struct analysis *analysis, struct table *table);

/* scopes.c */

struct scope *scope_named(struct analysis *analysis, const char *name, bool is_async);
event_handler on_scope_begin, on_named_begin, on_scope_end, on_async, on_thread_end;
struct run *scope_begin(struct analysis *analysis, const struct event *event, struct scope *scope);
void scope_end(struct analysis *analysis, const struct event *event, struct scope *scope);
/* The scopes that are sure to be open on the thread at this event; or NULL. */
struct scope_path *open_path(const struct thread *thread, const struct event *event);
/* A thread has ended. The runs that no other can end count as unfinished. */
void scopes_abandon(struct analysis *analysis, struct thread *thread, int64_t now_ns);
void scopes_finish(struct analysis *analysis);
/* `run` is NULL where the trace lacks the begin. */
void end_run(struct analysis *analysis, const struct event *event, struct scope *scope,
             struct run *run);
/* Counts a run as unfinished, and closes it. */
void scope_abandon(struct analysis *analysis, struct run *run, int64_t now_ns);
/* After this, the next begin gives up no run. */
void scopes_make_room(struct analysis *analysis, int64_t now_ns);
bool spans_gap(const struct run *run, const struct event *event, int64_t start_ns);

/* parts.c. It and the next three are for an analysis with `details`. */

struct kept_fields;
/* Copies the payload of a run's second event to `second`, which the result points at. */
struct run_fields fields_of_run(struct details *details, const struct run *run,
                                const struct event *last, struct kept_fields *second);
/* Each adds to the innermost run of its thread, if there is one. */
void parts_add_call(struct analysis *analysis, const struct event *event);
void parts_add_wait(struct analysis *analysis, const struct event *event, const struct lock *lock);
void parts_add_sample(struct analysis *analysis, const struct cpu_sample *sample);
/* Before a run that nests leaves its thread. */
void parts_pass_on(struct details *details, struct run *run, uint64_t duration, int64_t end_ns);

/* slowest.c */

/* A run that has ended. */
struct finished {
  struct scope *scope;
  const struct thread *thread;
  struct run *run; /* NULL if the trace lacks its begin. */
  const struct event *last;
  int64_t start_ns, end_ns;
  uint64_t duration;
  bool nests, has_parts;
};

/* A lock had that holder when a wait began. `end_ns` is INT64_MAX if the wait failed. */
void slowest_note_holder(struct details *details, const struct lock *lock,
                         const struct thread *holder, int64_t start_ns, int64_t end_ns,
                         uint64_t wait_ns);
void slowest_add(struct details *details, const struct finished *finished);
void slowest_free(struct analysis *analysis);

/* groups.c */

/* Moves what a run has just added to the sums of its scope to those of its group. `last` is NULL
 * for a run with no end. */
void groups_add(struct analysis *analysis, struct scope *scope, const struct run *run,
                const struct event *last, uint64_t duration);
void groups_finish(struct details *details);
void groups_free(struct details *details);

/* crashes.c */

void crashes_note_fault(struct analysis *analysis, const struct event *event);
/* Before the open runs are given up. */
void crashes_finish(struct analysis *analysis);
void crashes_free(struct details *details);

/* usage.c */

/* Takes any event of the survey. */
void usage_survey(struct analysis *analysis, const struct ctfread_item *item);
void usage_finish(struct analysis *analysis);
void usage_free(struct analysis *analysis);
/* Whether samples were taken all that time. */
bool was_sampled(const struct image *image, int64_t from_ns, int64_t to_ns);
/* The first and the last reading of a thread's CPU clock; false if it has none. */
bool thread_readings_span(const struct thread *thread, int64_t *first_ns, int64_t *last_ns);
/* What a thread's CPU clock gained. False unless the readings tell it to within 1% of that time. */
bool thread_clock_gain(const struct thread *thread, int64_t from_ns, int64_t to_ns, uint64_t *gain);

/* samples.c */

event_handler on_sample, on_samples_lost;
/* `run` is NULL where the trace lacks the begin. */
void samples_count_run(const struct thread *thread, struct scope *scope, const struct run *run,
                       int64_t start_ns, int64_t end_ns);
struct cell scope_cpu_cell(const struct analysis *analysis, const struct scope *scope);
extern const struct column cpu_columns[];
void fill_cpu(struct analysis *analysis, struct table *table);

/* thread_time.c */

struct thread_time *time_of_thread(struct thread *thread, int64_t now_ns);
/* For the first event of a packet, after its handler. */
void thread_enter_packet(struct analysis *analysis, const struct event *event);
/* Events of the thread may be missing until then. */
void thread_note_gap(struct thread *thread, int64_t until_ns);
struct time_use *time_use_of(struct analysis *analysis, const struct time_use *key);
/* Whether the trace has all the calls of an image in that time; and all its samples. */
bool sees_calls(const struct analysis *analysis, const struct image *image, int64_t from_ns,
                int64_t to_ns);
bool has_all_samples(const struct analysis *analysis, const struct image *image, int64_t from_ns,
                     int64_t to_ns);
void thread_add_sample(struct thread *thread, int64_t now_ns, uint64_t cpu_ns);
void thread_add_call(struct analysis *analysis, const struct event *event);
void thread_add_open_call(struct analysis *analysis, const struct open_call *call,
                          int64_t until_ns);
void thread_time_end(struct thread *thread, const struct event *event);
void thread_times_finish(struct analysis *analysis);
void thread_times_free(struct analysis *analysis);
extern const struct column thread_columns[];
/* Adds none for a thread of whose time nothing is known. It must have a `time`. */
void add_thread_row(struct analysis *analysis, struct table *table, const struct thread *thread);
void fill_threads(struct analysis *analysis, struct table *table);
