/* libc_net: sockets, waits on many descriptors, and name look-ups. */
#include <netdb.h>

#include "preload/events/addresses.h"
#include "preload/events/names.h"
#include "preload/interpose/rare.h"

USE_EVENTS(LIBC_SOCKET_EVENTS)
USE_RARE_EVENTS(LIBC_OPTION_EVENTS)

#define KIND (int, domain), (int, type), (int, protocol)
#define TO (const void *, address), (socklen_t, size)
#define FROM (void *, address), (socklen_t *, size)
#define GIVEN given_address(text, error, address, size)

#define ACCEPT(symbol, list, flags_field)                                                         \
  WRAPPER(int, symbol, (PARAMETERS list)) {                                                       \
    char text[ADDRESS_TEXT];                                                                      \
    const char *peer = "";                                                                        \
    RETURN_TIMED(symbol, IF_MADE(NEXT(symbol)(ARGUMENTS list), peer = name_peer(text, made, fd)), \
                 ret, ERRNO_IF(ret == -1), fd, peer, flags_field, inode_of(ret));                 \
  }

MAKES(socket, socket, (KIND), ctftrace_hook_made(made, DESCRIPTOR_SOCKET, "socket", NULL), domain,
      type, protocol, inode_of(ret))
MAKES(socketpair, socketpair, (KIND, (int *, ends)),
      name_pair(ends, DESCRIPTOR_SOCKET, "socket pair"), domain, type, error ? -1 : ends[0],
      error ? -1 : ends[1], inode_of(error ? -1 : ends[0]), inode_of(error ? -1 : ends[1]))

WRAPPER(int, bind, (PARAMETERS((int, fd), TO))) {
  char text[ADDRESS_TEXT], array[ADDRESS_TEXT];
  const char *chosen = "";
  RETURN_TIMED(
      bind, IF_MADE(NEXT(bind)(fd, address, size), chosen = name_bound(array, fd, address, size)),
      ret, ERRNO_IF(ret == -1), fd, GIVEN, chosen);
}

WRAPPER(int, connect, (PARAMETERS((int, fd), TO))) {
  char text[ADDRESS_TEXT];
  struct connecting connecting;
  before_connect(&connecting, fd, address, size);
  RETURN_TIMED(connect,
               after_connect(NEXT(connect)(fd, address, size), &connecting, fd, address, size), ret,
               ERRNO_IF(ret == -1), fd, GIVEN);
}

CALL(listen, int, listen, ((int, fd), (int, backlog)), fd, backlog)
ACCEPT(accept, ((int, fd), FROM), 0)
ACCEPT(accept4, ((int, fd), FROM, (int, flags)), flags)
CALL(shutdown, int, shutdown, ((int, fd), (int, how)), fd, how)

#define OPTION (int, fd), (int, level), (int, option), (void *, value)
#define OPTIONS(set, get)                                                      \
  RARE(setsockopt, int, set, (OPTION, (socklen_t, size)), fd, level, option,   \
       option_value(error, value, size), size)                                 \
  RARE(getsockopt, int, get, (OPTION, (socklen_t *, size)), fd, level, option, \
       OPTION_GOT(value, size))

OPTIONS(setsockopt, getsockopt)
TIME64(OPTIONS(__setsockopt64, __getsockopt64))

#define BUFFER (int, fd), (void *, bytes), (size_t, count)
#define CHECKED BUFFER, (size_t, capacity)
#define SENDER error || !limit ? "" : returned_address(text, address, *size, limit)
#define RECVFROM(symbol, list)                                                                 \
  WRAPPER(ssize_t, symbol, (PARAMETERS list)) {                                                \
    char text[ADDRESS_TEXT];                                                                   \
    RETURN_TIMED_FOR(NULL, socklen_t limit = address_limit_at(address, size), false, recvfrom, \
                     NEXT(symbol)(ARGUMENTS list), ret, ERRNO_IF(ret == -1), fd, count, flags, \
                     SENDER);                                                                  \
  }

CALL(send, ssize_t, send, (BUFFER, (int, flags)), fd, count, flags)
CALL(recv, ssize_t, recv, (BUFFER, (int, flags)), fd, count, flags)
CALL(recv, ssize_t, __recv_chk, (CHECKED, (int, flags)), fd, count, flags)
RECVFROM(recvfrom, (BUFFER, (int, flags), FROM))
RECVFROM(__recvfrom_chk, (CHECKED, (int, flags), FROM))

WRAPPER(ssize_t, sendto, (PARAMETERS(BUFFER, (int, flags), TO))) {
  char text[ADDRESS_TEXT];
  RETURN_TIMED(
      sendto,
      after_sendto(NEXT(sendto)(fd, bytes, count, flags, address, size), fd, flags, address, size),
      ret, ERRNO_IF(ret == -1), fd, count, flags, GIVEN);
}

#define MESSAGE ((int, fd), (struct msghdr *, message), (int, flags))
#define MESSAGES (int, fd), (struct mmsghdr *, messages), (unsigned, count), (int, flags)

#define MESSAGE_CALLS(send_one, receive_one, send_many, receive_many)                             \
  WRAPPER(ssize_t, send_one, (PARAMETERS MESSAGE)) {                                              \
    char text[ADDRESS_TEXT];                                                                      \
    RETURN_TIMED(sendmsg, after_sendmsg(NEXT(send_one)(fd, message, flags), fd, flags, message),  \
                 ret, ERRNO_IF(ret == -1), fd, flags, destination_of(text, error, message));      \
  }                                                                                               \
  WRAPPER(ssize_t, receive_one, (PARAMETERS MESSAGE)) {                                           \
    char text[ADDRESS_TEXT];                                                                      \
    RETURN_TIMED_FOR(                                                                             \
        NULL, socklen_t limit = address_limit_in(message), false, recvmsg,                        \
        IF_MADE(NEXT(receive_one)(fd, message, flags), name_received(message, CALLER)), ret,      \
        ERRNO_IF(ret == -1), fd, flags, sender_of(text, error, message, limit));                  \
  }                                                                                               \
  WRAPPER(int, send_many, (PARAMETERS(MESSAGES))) {                                               \
    char text[ADDRESS_TEXT];                                                                      \
    struct batch batch = batch_to_send(fd, messages, flags);                                      \
    RETURN_TIMED(sendmmsg, NEXT(send_many)(fd, messages, count, flags), ret, ERRNO_IF(ret == -1), \
                 fd, flags, BATCH_FIELDS(CALLER));                                                \
  }                                                                                               \
  WRAPPER(int, receive_many, (PARAMETERS(MESSAGES, (void *, timeout)))) {                         \
    char text[ADDRESS_TEXT];                                                                      \
    RETURN_TIMED_FOR(NULL, struct batch batch = batch_to_receive(fd, messages, count, flags),     \
                     false, recvmmsg,                                                             \
                     IF_MADE(NEXT(receive_many)(fd, messages, count, flags, timeout),             \
                             name_all_received(messages, made, CALLER)),                          \
                     ret, ERRNO_IF(ret == -1), fd, flags, BATCH_FIELDS(CALLER));                  \
  }

MESSAGE_CALLS(sendmsg, recvmsg, sendmmsg, recvmmsg)
TIME64(MESSAGE_CALLS(__sendmsg64, __recvmsg64, __sendmmsg64, __recvmmsg64))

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
TIME64(CALL(ppoll, int, __ppoll64, (POLLED, MASKED), nfds))
TIME64(CALL(ppoll, int, __ppoll64_chk, (POLLED, MASKED, (size_t, capacity)), nfds))
TIME64(CALL(select, int, __select64, (SETS, (void *, timeout)), nfds))
TIME64(CALL(pselect, int, __pselect64, (SETS, MASKED), nfds))
TIME64(CALL(epoll_pwait2, int, __epoll_pwait2_time64, (EVENTS, MASKED), fd))

WRAPPER(int, getaddrinfo,
        (const char *node, const char *service, const void *hints, struct addrinfo **found)) {
  char text[ADDRESS_TEXT];
  RETURN_TIMED(getaddrinfo, NEXT(getaddrinfo)(node, service, hints, found), ret,
               ERRNO_IF(ret == EAI_SYSTEM), string_after(ret, node), string_after(ret, service),
               ret || !*found ? ""
                              : describe_address(text, (*found)->ai_addr, (*found)->ai_addrlen));
}
