/* libc_net: sockets, waits on many descriptors, and name look-ups. */
#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/text.h"
#include "preload/events/names.h"

USE_EVENTS(LIBC_SOCKET_EVENTS)

#define ADDRESS_TEXT 128

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
  struct sockaddr_un local;
};

static void add_local(struct text *text, const struct sockaddr_un *address, size_t size) {
  size_t length = size - offsetof(struct sockaddr_un, sun_path);
  const char *path = address->sun_path;
  if (*path || !length) {
    text_add_bytes(text, path, strnlen(path, length));
    return;
  }
  /* An abstract name may hold NULs, and is often padded with them. */
  while (length > 1 && !path[length - 1])
    length--;
  for (size_t i = 0; i < length; i++)
    text_add_bytes(text, path[i] ? &path[i] : "@", 1);
}

static const char *describe(char *array, const void *bytes, size_t size) {
  /* A copy, as the program's may be short or unaligned. */
  union address address = {0};
  if (!bytes || size < sizeof(sa_family_t))
    return "";
  size = size < sizeof address.local ? size : sizeof address.local;
  memcpy(&address, bytes, size);
  struct text text = text_in(array, ADDRESS_TEXT);
  const uint8_t *v4 = (const uint8_t *)&address.v4.sin_addr;
  char v6[INET6_ADDRSTRLEN];
  if (address.any.sa_family == AF_INET)
    text_format(&text, "%u.%u.%u.%u:%u", v4[0], v4[1], v4[2], v4[3], ntohs(address.v4.sin_port));
  else if (address.any.sa_family == AF_INET6)
    text_format(&text, "[%s]:%u", inet_ntop(AF_INET6, &address.v6.sin6_addr, v6, sizeof v6),
                ntohs(address.v6.sin6_port));
  else if (address.any.sa_family == AF_UNIX)
    add_local(&text, &address.local, size);
  else if (address.any.sa_family != AF_UNSPEC)
    text_format(&text, "family %u", address.any.sa_family);
  return text.length ? array : "";
}

/* An address that the program gave. */
static const char *given(char *array, int error, const void *address, size_t size) {
  if (size > sizeof(struct sockaddr_storage))
    size = sizeof(struct sockaddr_storage);
  return !address || (error && !is_readable(address, size)) ? "" : describe(array, address, size);
}

/* An address that the kernel gave back. It reports the whole size, even of one that it cut. */
static const char *returned(char *array, const void *address, size_t size, size_t limit) {
  return describe(array, address, size <= limit ? size : 0);
}

/* The program may not have asked who the peer is, or may have given too small a buffer. */
static const char *peer_of(char *array, int fd) {
  union address address;
  socklen_t size = sizeof address;
  if (fd < 0 || sys_call(SYS_getpeername, fd, &address, &size) < 0)
    return "";
  return returned(array, &address, size, sizeof address);
}

static socklen_t limit_at(const void *address, const socklen_t *size) {
  return address && is_readable(size, sizeof *size) ? *size : 0;
}

static socklen_t limit_in(const struct msghdr *message) {
  return is_readable(message, sizeof *message) ? message->msg_namelen : 0;
}

static const char *destination(char *array, int error, const struct msghdr *message) {
  if (error && !is_readable(message, sizeof *message))
    return "";
  return given(array, error, message->msg_name, message->msg_namelen);
}

static uint64_t bytes_in(const struct mmsghdr *messages, int count) {
  uint64_t bytes = 0;
  for (int i = 0; i < count; i++)
    bytes += messages[i].msg_len;
  return bytes;
}

/* A row whose fields may use `text`, and `limit` as `limit_of` found it before the call. */
#define ADDRESSED(event, type, symbol, list, limit_of, ...)                                    \
  WRAPPER(type, symbol, (PARAMETERS list)) {                                                   \
    char text[ADDRESS_TEXT];                                                                   \
    RETURN_TIMED_FOR(NULL, __attribute__((unused)) socklen_t limit = limit_of, false, event,   \
                     NEXT(symbol)(ARGUMENTS list), ret, ERRNO_IF(ret == -1), fd, __VA_ARGS__); \
  }

#define KIND (int, domain), (int, type), (int, protocol)
#define TO (const void *, address), (socklen_t, size)
#define FROM (void *, address), (socklen_t *, size)
#define GIVEN given(text, error, address, size)

/* A socket goes by its peer, or else by its own address. */
static void name_socket(int ret, int fd, const void *address, size_t size, const char *suffix) {
  char text[ADDRESS_TEXT], name[ADDRESS_TEXT + 8];
  if ((ret && errno != EINPROGRESS) || !*given(text, 0, address, size))
    return;
  stpcpy(stpcpy(name, text), suffix);
  ctftrace_hook_named(fd, DESCRIPTOR_SOCKET, name);
}

#define NAMES_SOCKET(symbol, suffix)                                                              \
  WRAPPER(int, symbol, (PARAMETERS((int, fd), TO))) {                                             \
    char text[ADDRESS_TEXT];                                                                      \
    RETURN_TIMED(                                                                                 \
        symbol,                                                                                   \
        THEN(NEXT(symbol)(fd, address, size), name_socket(made, fd, address, size, suffix)), ret, \
        ERRNO_IF(ret == -1), fd, GIVEN);                                                          \
  }

/* Returns the peer's address. A peer that has none goes by the listener. */
static const char *name_peer(char *array, int fd, int listener) {
  const char *peer = peer_of(array, fd);
  if (*peer)
    ctftrace_hook_named(fd, DESCRIPTOR_SOCKET, peer);
  else
    ctftrace_hook_copied(fd, listener);
  return peer;
}

#define ACCEPT(symbol, list, flags_field)                                                         \
  WRAPPER(int, symbol, (PARAMETERS list)) {                                                       \
    char text[ADDRESS_TEXT];                                                                      \
    const char *peer = "";                                                                        \
    RETURN_TIMED(symbol, IF_MADE(NEXT(symbol)(ARGUMENTS list), peer = name_peer(text, made, fd)), \
                 ret, ERRNO_IF(ret == -1), fd, peer, flags_field);                                \
  }

MAKES(socket, socket, (KIND), ctftrace_hook_made(made, DESCRIPTOR_SOCKET, "socket", NULL), domain,
      type, protocol)
MAKES(socketpair, socketpair, (KIND, (int *, ends)),
      name_pair(ends, DESCRIPTOR_SOCKET, "socket pair"), domain, type, error ? -1 : ends[0],
      error ? -1 : ends[1])
NAMES_SOCKET(bind, " (local)")
NAMES_SOCKET(connect, "")
CALL(listen, int, listen, ((int, fd), (int, backlog)), fd, backlog)
ACCEPT(accept, ((int, fd), FROM), 0)
ACCEPT(accept4, ((int, fd), FROM, (int, flags)), flags)
CALL(shutdown, int, shutdown, ((int, fd), (int, how)), fd, how)

#define BUFFER (int, fd), (void *, bytes), (size_t, count)
#define CHECKED BUFFER, (size_t, capacity)
#define SENDER error || !limit ? "" : returned(text, address, *size, limit)

CALL(send, ssize_t, send, (BUFFER, (int, flags)), fd, count, flags)
CALL(recv, ssize_t, recv, (BUFFER, (int, flags)), fd, count, flags)
CALL(recv, ssize_t, __recv_chk, (CHECKED, (int, flags)), fd, count, flags)
ADDRESSED(sendto, ssize_t, sendto, (BUFFER, (int, flags), TO), 0, count, flags, GIVEN)
ADDRESSED(recvfrom, ssize_t, recvfrom, (BUFFER, (int, flags), FROM), limit_at(address, size), count,
          flags, SENDER)
ADDRESSED(recvfrom, ssize_t, __recvfrom_chk, (CHECKED, (int, flags), FROM), limit_at(address, size),
          count, flags, SENDER)

#define MESSAGE ((int, fd), (struct msghdr *, message), (int, flags))
#define MESSAGES (int, fd), (struct mmsghdr *, messages), (unsigned, count), (int, flags)
#define BYTES bytes_in(messages, ret)

ADDRESSED(sendmsg, ssize_t, sendmsg, MESSAGE, 0, flags, destination(text, error, message))
ADDRESSED(recvmsg, ssize_t, recvmsg, MESSAGE, limit_in(message), flags,
          error ? "" : returned(text, message->msg_name, message->msg_namelen, limit))
CALL(sendmmsg, int, sendmmsg, (MESSAGES), fd, flags, BYTES)
CALL(recvmmsg, int, recvmmsg, (MESSAGES, (void *, timeout)), fd, flags, BYTES)

#define POLLED (void *, fds), (unsigned long, nfds)
#define SETS (int, nfds), (void *, readers), (void *, writers), (void *, errors)
#define EVENTS (int, fd), (void *, events), (int, capacity)
#define MASKED (const void *, timeout), (const sigset_t *, mask)

CALL(poll, int, poll, (POLLED, (int, timeout)), nfds)
CALL(poll, int, __poll_chk, (POLLED, (int, timeout), (size_t, capacity)), nfds)
CALL(ppoll, int, ppoll, (POLLED, MASKED), nfds)
CALL(ppoll, int, __ppoll_chk, (POLLED, MASKED, (size_t, capacity)), nfds)
CALL(select, int, select, (SETS, (void *, timeout)), nfds)
CALL(pselect, int, pselect, (SETS, MASKED), nfds)
MAKES(epoll_create, epoll_create, ((int, size)), UNNAMED("epoll"), 0)
MAKES(epoll_create1, epoll_create1, ((int, flags)), UNNAMED("epoll"), flags)
CALL(epoll_ctl, int, epoll_ctl, ((int, fd), (int, operation), (int, target_fd), (void *, event)),
     fd, operation, target_fd)
CALL(epoll_wait, int, epoll_wait, (EVENTS, (int, timeout)), fd)
CALL(epoll_pwait, int, epoll_pwait, (EVENTS, (int, timeout), (const sigset_t *, mask)), fd)
CALL(epoll_pwait2, int, epoll_pwait2, (EVENTS, MASKED), fd)

WRAPPER(int, getaddrinfo,
        (const char *node, const char *service, const void *hints, struct addrinfo **found)) {
  char text[ADDRESS_TEXT];
  RETURN_TIMED(getaddrinfo, NEXT(getaddrinfo)(node, service, hints, found), ret,
               ERRNO_IF(ret == EAI_SYSTEM), string_after(ret, node), string_after(ret, service),
               ret || !*found ? "" : describe(text, (*found)->ai_addr, (*found)->ai_addrlen));
}
