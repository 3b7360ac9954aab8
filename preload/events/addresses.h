/* What the socket calls' arguments hold: addresses as text, options, and descriptors that came in a
 * message. Each `array` has ADDRESS_TEXT bytes, and `error` is that of the call. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#define ADDRESS_TEXT 128
#define LOCAL_SUFFIX " (local)"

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

uint64_t bytes_in_messages(const struct mmsghdr *messages, int count);

/* A socket goes by its peer, or else by its own address. */
void name_socket(int ret, int fd, const void *address, size_t size, const char *suffix);
/* Returns the peer's address. A peer that has none goes by the listener. */
const char *name_peer(char *array, int fd, int listener);
/* Names the descriptors in messages that have been received. */
void name_received(const struct msghdr *message, const void *caller);
void name_all_received(const struct mmsghdr *messages, int count, const void *caller);

/* An option's value where it is an int, and else 0. */
int option_value(int error, const void *value, socklen_t size);
#define OPTION_GOT(value, size) error ? 0 : option_value(0, value, *(size)), error ? 0 : *(size)
