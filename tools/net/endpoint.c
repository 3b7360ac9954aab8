/* Reads a URL as people type it, and finds its addresses. */
#include "tools/net/endpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/values.h"
#include "tools/util/message.h"

enum {
  USUAL_RATE = 24 << 20,
  USUAL_DATAGRAM = 1400, /* Fits Ethernet, with space for IPv6 and a tunnel. */
  MIN_DATAGRAM = 512,
  MAX_DATAGRAM = 65000,
};

static const char *parse_options(char *options, struct endpoint *endpoint) {
  for (char *option; (option = strsep(&options, "&,"));) {
    struct span name = span_trim(span_of(strsep(&option, "=")));
    uint64_t *value = span_is(name, "rate")       ? &endpoint->rate
                      : span_is(name, "datagram") ? &endpoint->datagram
                                                  : NULL;
    if (!value || !option || !endpoint->is_udp)
      return "the only options are UDP's rate and datagram, as in ?rate=10M&datagram=1200";
    if (!parse_size(span_of(strsep(&option, "/")), value))
      return "an option's value is not a size; try rate=10M";
  }
  if (endpoint->datagram < MIN_DATAGRAM || endpoint->datagram > MAX_DATAGRAM)
    return "a datagram has 512 to 65000 bytes";
  return endpoint->rate < 1024 || endpoint->rate > 1ull << 40
             ? "the rate is from 1K to 1T, in bytes a second"
             : NULL;
}

/* Cuts `text` into its parts. Returns NULL, or what is wrong. */
static const char *split(char *text, bool listens, struct endpoint *endpoint, char **host,
                         char **port) {
  endpoint->is_udp = strncasecmp(text, "udp://", 6) == 0;
  if (!endpoint->is_udp && strncasecmp(text, "tcp://", 6) != 0)
    return "not a URL that we know; try tcp://HOST:PORT or udp://HOST:PORT";
  char *options = text + 6;
  *host = strsep(&options, "?");
  if (!(*port = strrchr(*host, ':')) || strchr(*port, ']'))
    return "it has no port; try tcp://HOST:5344";
  *(*port)++ = 0;
  char *end;
  unsigned long number = strtoul(*port, &end, 10);
  if (end == *port || end[*end == '/'] || number > UINT16_MAX || (!number && !listens))
    return "a port is a number from 1 to 65535";
  *end = 0;
  size_t length = strlen(*host);
  if (length >= 2 && **host == '[' && (*host)[length - 1] == ']') {
    (*host)[length - 1] = 0;
    ++*host;
  }
  if (!**host || strcmp(*host, "*") == 0)
    return listens ? "it has no host; 127.0.0.1 is this machine alone, and 0.0.0.0 is everybody"
                   : "it has no host";
  return options ? parse_options(options, endpoint) : NULL;
}

struct endpoint endpoint_parse(const char *url, bool listens) {
  struct endpoint endpoint = {.url = url, .rate = USUAL_RATE, .datagram = USUAL_DATAGRAM};
  struct span trimmed = span_trim(span_of(url));
  char *text = strndupa(trimmed.at, trimmed.length), *host, *port;
  const char *cause = split(text, listens, &endpoint, &host, &port);
  if (cause)
    die(EXIT_USAGE, "%s: %s", url, cause);
  const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV,
                                 .ai_socktype = endpoint.is_udp ? SOCK_DGRAM : SOCK_STREAM};
  int error = getaddrinfo(host, port, &hints, &endpoint.addresses);
  if (error)
    die(EXIT_FAILED, "%s: %s", url, gai_strerror(error));
  return endpoint;
}

static bool is_loopback(const struct addrinfo *address) {
  if (address->ai_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr);
  in_addr_t number = ntohl(((const struct sockaddr_in *)address->ai_addr)->sin_addr.s_addr);
  return number >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool endpoint_is_loopback(const struct endpoint *endpoint) {
  const struct addrinfo *address = endpoint->addresses;
  while (address && is_loopback(address))
    address = address->ai_next;
  return !address;
}

const char *address_text(const void *address, socklen_t size, char text[ADDRESS_TEXT_SIZE]) {
  char host[64] = "?", port[8] = "?";
  getnameinfo(address, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  snprintf(text, ADDRESS_TEXT_SIZE, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
  return text;
}
