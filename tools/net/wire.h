/* The frames that `record --send` and `receive` exchange; docs/transport.md has their layout. */
#pragma once

#include "tools/pack/key.h"

enum {
  FRAME_HEAD_SIZE = 64,
  FRAME_MAX = 64 << 10,
  FRAME_NAME_MAX = 100,
  FRAME_MIN_STRIDE = 128,
  SIGNATURE_SIZE = 16,
  MESSAGE_MAX = 64 << 20,
  REPLY_SIZE = 24,
};

enum frame_kind {
  FRAME_HELLO = 1,
  FRAME_METADATA,
  FRAME_PACKET,
  FRAME_END,   /* The last tally. */
  FRAME_TALLY, /* A packet for LOSS_FILE, with the events that the sender had to drop. */
  FRAME_CLOCK, /* A whole file of clock corrections, which belongs to no one trace. */
};

enum frame_flag {
  FRAME_SIGNED = 1,
  FRAME_FIRST = 2, /* No packet of this stream comes before it... */
  FRAME_LAST = 4,  /* ...or after it. */
};

/* A message (a whole file, or one packet), or a piece of one. */
struct frame {
  uint8_t kind, flags;
  uint8_t uuid[16];
  uint64_t number;        /* Of the message, within its trace. A repeat has the same. */
  uint64_t generation;    /* Of the metadata that it is, or that it needs; above 0. */
  uint64_t events_before; /* That were sent in its stream; for a tally, all that its trace should
                             have, or 0. */
  /* The message has `total` bytes, in pieces of `stride`; this one starts at `offset`. */
  uint32_t total, offset, stride;
  char name[FRAME_NAME_MAX + 1]; /* The trace's folder, the packet's stream, or the file. */
  const uint8_t *data;
  uint32_t size;
};

/* Makes `kept` a copy that owns its data, and frees the data that it owned. */
void frame_keep(struct frame *kept, const struct frame *frame);

/* Signs the frames of one connection. Its challenge keeps another one's from being replayed. */
struct signer {
  bool has_key;
  uint8_t secret[KEY_SIZE];
};
/* `key` may be NULL. Over UDP the challenge is zeros. */
struct signer signer_for(const uint8_t *key, const uint64_t challenge[2]);

/* The bytes in a frame besides its data. */
size_t frame_overhead(size_t name_length, bool is_signed);
/* Returns the size of what it wrote. */
size_t frame_write(const struct frame *frame, const struct signer *signer, uint8_t *out);

/* The size that a frame's first FRAME_HEAD_SIZE bytes state, or 0 if they start no frame. */
size_t frame_size(const uint8_t *head);

enum refusal { ACCEPTED, REFUSED_PROTOCOL, REFUSED_KEY, REFUSED_BUSY, REFUSED_VERSION, REFUSALS };
extern const char *const refusal_texts[REFUSALS];

/* Checks everything but the content of the data, which then points into `bytes`. */
enum refusal frame_read(const uint8_t *bytes, size_t size, const struct signer *signer,
                        struct frame *frame);

/* What a receiver says. */
enum reply_kind {
  REPLY_GREETING = 1, /* TCP: the challenge. */
  /* TCP: how many of the connection's frames are dealt with, and whether those since the last such
   * reply were refused. UDP: the number of the hello that it answers. */
  REPLY_TAKEN,
  REPLY_REFUSAL, /* An enum refusal; then it hangs up. */
  REPLY_MISSING, /* UDP, to FRAME_END: that trace's reply_tag(), and the events that did not come.
                  */
};
struct reply {
  uint32_t kind;
  uint64_t value[2];
};
void reply_write(struct reply reply, uint8_t out[REPLY_SIZE]);
enum refusal reply_read(const uint8_t bytes[REPLY_SIZE], struct reply *reply);
uint64_t reply_tag(const uint8_t uuid[16]);
