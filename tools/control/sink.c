/* Joins the drain to the packer and the sender. */
#include "tools/control/sink.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tools/net/sender.h"
#include "tools/net/wire.h"
#include "tools/pack/drained.h"
#include "tools/util/message.h"

enum {
  STREAM_NAME_MAX = 16,
  COMPRESSION_SLACK = 16, /* For events that do not shrink. A worse packet takes two datagrams. */
  NOTHING_DUE_MS = 60000,
};

struct sink_plan {
  struct packer *packer;
  struct sender_options sending; /* With a URL if it sends. */
};

/* So that a fork sees the handover, and the name that output_prepare() chooses later. */
struct shared_with_fork {
  struct settings settings;
  struct handover handover;
};

struct packing_sink {
  struct sink sink;
  struct packer *model; /* It packs nothing; each thread that does borrows a copy. */
  pthread_mutex_t lock; /* Of the idle copies. */
  struct packer **idle;
  size_t idle_count, idle_capacity;
  struct sender *sender;
  struct packet_field fields[CODEC_FIELDS + 1];
};

static struct packing_sink *self_of(struct sink *sink) {
  return (struct packing_sink *)sink;
}

static int pack_packet(struct sink *sink, const struct packet_head *head, unsigned context,
                       const void *events, size_t size, struct text *out) {
  struct packing_sink *self = self_of(sink);
  pthread_mutex_lock(&self->lock);
  struct packer *packer =
      self->idle_count ? self->idle[--self->idle_count] : packer_copy(self->model);
  pthread_mutex_unlock(&self->lock);
  int error = drained_pack(packer, head, context, events, size, out);
  pthread_mutex_lock(&self->lock);
  GROWN(self->idle, self->idle_capacity, self->idle_count) = packer;
  self->idle_count++;
  pthread_mutex_unlock(&self->lock);
  return error;
}

static int send_file(struct sink *sink, const struct sink_trace *trace, const char *file,
                     const void *bytes, size_t size) {
  sender_take(self_of(sink)->sender, trace, file, bytes, size);
  return 0;
}

/* It takes over the packer. */
static struct packing_sink *sink_new(struct packer *packer, bool has_key) {
  struct packing_sink *self = must_have(calloc(1, sizeof *self));
  pthread_mutex_init(&self->lock, NULL);
  drained_fields(packer, self->fields);
  self->model = packer;
  self->sink = (struct sink){.packet_fields = self->fields,
                             .hides_events = packer_hides_events(packer),
                             .hides_identity = has_key,
                             .pack_packet = packer ? pack_packet : NULL};
  return self;
}

static void prepare_sending(struct sink_plan *plan, const struct sink_options *options,
                            struct settings *settings) {
  const char *key_file = options->packing.key_file;
  if (key_file) { /* What `recover` writes here is to be encrypted, like the local trace. */
    struct packer *local = packer_encrypting(plan->packer, key_file);
    settings->packing = packer_code(local);
    packer_close(local);
  }
  struct endpoint endpoint = endpoint_parse(options->url, false);
  if (endpoint.is_udp)
    settings->packet_limit =
        endpoint.datagram - frame_overhead(STREAM_NAME_MAX, key_file) - sizeof(struct packet_head) -
        packer_tail(plan->packer)->total -
        (packer_hides_events(plan->packer) ? PACKED_EVENT_START_MAX + COMPRESSION_SLACK : 0);
  struct shared_with_fork *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared = must_have(shared == MAP_FAILED ? NULL : shared);
  shared->settings = *settings;
  plan->sending =
      (struct sender_options){endpoint,         key_file,          plan->packer,  &shared->settings,
                              options->program, &shared->handover, options->quiet};
}

struct sink_plan *sink_prepare(const struct sink_options *options, struct settings *settings) {
  const struct packing_flags *flags = &options->packing;
  if (flags->key_file && !flags->encrypt && !options->url)
    die(EXIT_USAGE, "--key-file alone would leave the trace in plain text; add --encrypt");
  struct packer *packer = packer_open(flags);
  settings->packing = packer_code(packer);
  if (!packer && !options->url)
    return NULL;
  static struct sink_plan plan;
  plan.packer = packer;
  if (options->url)
    prepare_sending(&plan, options, settings);
  return &plan;
}

static bool encrypts(const struct packer *packer) {
  return packer_tail(packer)->size[CODEC_ENCRYPTION];
}

struct sink *sink_open(struct sink_plan *plan, bool checks_key) {
  if (!plan)
    return NULL;
  /* With a key that only signs, the local trace is encrypted, and has the same metadata. */
  struct packing_sink *self =
      sink_new(packer_copy(plan->packer), encrypts(plan->packer) || plan->sending.key_file);
  if (plan->sending.endpoint.url) {
    self->sink.send = send_file;
    self->sender = sender_open(&plan->sending);
    if (checks_key)
      sender_check_key(self->sender);
  }
  return &self->sink;
}

struct sink *sink_reopen(uint32_t packing, const char *key_file) {
  struct packer *packer = packer_reopen(packing, key_file);
  return packer ? &sink_new(packer, encrypts(packer))->sink : NULL;
}

unsigned sink_work(struct sink *sink) {
  return sink && self_of(sink)->sender ? sender_work(self_of(sink)->sender) : NOTHING_DUE_MS;
}

void sink_close(struct sink *sink) {
  struct packing_sink *self = self_of(sink);
  if (!self)
    return;
  if (self->sender)
    sender_close(self->sender);
  while (self->idle_count)
    packer_close(self->idle[--self->idle_count]);
  packer_close(self->model);
  pthread_mutex_destroy(&self->lock);
  free(self->idle);
  free(self);
}
