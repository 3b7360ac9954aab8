/* What the socket calls' arguments hold: addresses as text, options, and descriptors that came in a
 * message. Each `array` has ADDRESS_TEXT bytes, and `error` is that of the call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "common/format/ids.h"

#define ADDRESS_TEXT 128

const char *describe_address(char *array, const void *bytes, size_t size);
/* An address that the program gave. */
const char *given_address(char *array, int error, const void *address, size_t size);
const char *destination_of(char *array, int error, const struct msghdr *message);

/* An address that the kernel gave back. It reports the whole size, even of one that it cut, so
 * `limit` is the room that there was before the call. */
socklen_t address_limit_at(const void *address, const socklen_t *size);
socklen_t address_limit_in(const struct msghdr *message);
const char *returned_address(char *array, const void *address, size_t size, size_t limit);

static inline const char *sender_of(char *array, int error, const struct msghdr *message,
                                    size_t limit) {
  return error ? "" : returned_address(array, message->msg_name, message->msg_namelen, limit);
}

/* The messages of sendmmsg() or recvmmsg(). `limit` is the room for each sender's address. */
struct batch {
  int fd, flags;
  const struct mmsghdr *messages;
  bool is_received;
  socklen_t limit;
};

static inline struct batch batch_to_send(int fd, const struct mmsghdr *messages, int flags) {
  return (struct batch){fd, flags, messages, false, UINT32_MAX};
}
struct batch batch_to_receive(int fd, const struct mmsghdr *messages, unsigned count, int flags);

/* Each of these takes what the call returned. */
uint64_t bytes_in_batch(const struct batch *batch, int ret);
const char *first_address_in(char *array, const struct batch *batch, int ret);
/* Gives events for the messages with another address than the first, and returns their bytes. */
uint64_t record_other_addresses(const struct batch *batch, int ret, const void *caller);
#define BATCH_FIELDS(caller)                                        \
  bytes_in_batch(&batch, ret), first_address_in(text, &batch, ret), \
      record_other_addresses(&batch, ret, caller)

/* A socket goes by its peer, or else by its own address. After a bind, this returns the address if
 * the kernel chose a part of it, and else "". */
const char *name_bound(char *array, int fd, const void *address, size_t size);
/* A connect may hang, so the socket takes its peer's name before the call. */
struct connecting {
  bool is_named;
  enum descriptor_kind earlier_kind;
  char earlier[2 * ADDRESS_TEXT];
};
void before_connect(struct connecting *connecting, int fd, const void *address, size_t size);
int after_connect(int ret, const struct connecting *connecting, int fd, const void *address,
                  size_t size);
/* With MSG_FASTOPEN, a send connects too. Both return `ret`. */
ssize_t after_sendto(ssize_t ret, int fd, int flags, const void *address, size_t size);
ssize_t after_sendmsg(ssize_t ret, int fd, int flags, const struct msghdr *message);
/* Returns the peer's address. A peer that has none goes by the listener. */
const char *name_peer(char *array, int fd, int listener);
/* Names the descriptors in messages that have been received. */
void name_received(const struct msghdr *message, const void *caller);
void name_all_received(const struct mmsghdr *messages, int count, const void *caller);

/* An option's value where it is an int, and else 0. */
int option_value(int error, const void *value, socklen_t size);
#define OPTION_GOT(value, size) error ? 0 : option_value(0, value, *(size)), error ? 0 : *(size)
