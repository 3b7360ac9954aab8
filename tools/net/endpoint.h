/* tcp://HOST:PORT and udp://HOST:PORT?rate=SIZE&datagram=SIZE */
#pragma once

#include <netdb.h>
#include <stdbool.h>
#include <stdint.h>

enum { ADDRESS_TEXT_SIZE = 96 };

struct endpoint {
  const char *url;
  bool is_udp;
  struct addrinfo *addresses; /* At least one; for freeaddrinfo(). */
  uint64_t rate, datagram;    /* Bytes a second, and the most in one datagram. */
};

/* Parses and resolves, or exits with a message. Only a listener may leave the port to the system,
 * as 0. */
struct endpoint endpoint_parse(const char *url, bool listens);

/* Whether only this machine can reach each of its addresses. */
bool endpoint_is_loopback(const struct endpoint *endpoint);

/* "127.0.0.1:5000" or "[::1]:5000" */
const char *address_text(const void *address, socklen_t size, char text[ADDRESS_TEXT_SIZE]);
