/* Reads the arguments of socket calls; see addresses.h. */
#include "preload/events/addresses.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/un.h>

#include "common/base/text.h"
#include "preload/events/names.h"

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

const char *describe_address(char *array, const void *bytes, size_t size) {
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

const char *given_address(char *array, int error, const void *address, size_t size) {
  if (size > sizeof(struct sockaddr_storage))
    size = sizeof(struct sockaddr_storage);
  return !address || (error && !is_readable(address, size))
             ? ""
             : describe_address(array, address, size);
}

const char *returned_address(char *array, const void *address, size_t size, size_t limit) {
  return describe_address(array, address, size <= limit ? size : 0);
}

/* The program may not have asked who the peer is, or may have given too small a buffer. */
static const char *peer_of(char *array, int fd) {
  union address address;
  socklen_t size = sizeof address;
  if (fd < 0 || sys_call(SYS_getpeername, fd, &address, &size) < 0)
    return "";
  return returned_address(array, &address, size, sizeof address);
}

socklen_t address_limit_at(const void *address, const socklen_t *size) {
  return address && is_readable(size, sizeof *size) ? *size : 0;
}

socklen_t address_limit_in(const struct msghdr *message) {
  return is_readable(message, sizeof *message) ? message->msg_namelen : 0;
}

const char *destination_of(char *array, int error, const struct msghdr *message) {
  if (error && !is_readable(message, sizeof *message))
    return "";
  return given_address(array, error, message->msg_name, message->msg_namelen);
}

uint64_t bytes_in_messages(const struct mmsghdr *messages, int count) {
  uint64_t bytes = 0;
  for (int i = 0; i < count; i++)
    bytes += messages[i].msg_len;
  return bytes;
}

void name_socket(int ret, int fd, const void *address, size_t size, const char *suffix) {
  char text[ADDRESS_TEXT], name[ADDRESS_TEXT + 8];
  if ((ret && errno != EINPROGRESS) || !*given_address(text, 0, address, size))
    return;
  stpcpy(stpcpy(name, text), suffix);
  ctftrace_hook_named(fd, *suffix ? DESCRIPTOR_SOCKET : DESCRIPTOR_SERVER, name);
}

const char *name_peer(char *array, int fd, int listener) {
  const char *peer = peer_of(array, fd);
  if (*peer)
    ctftrace_hook_named(fd, DESCRIPTOR_CLIENT, peer);
  else
    ctftrace_hook_copied(fd, listener);
  return peer;
}

void name_received(const struct msghdr *message, const void *caller) {
  enum { PIDFD = 4 }; /* SCM_PIDFD */
  const char *control = message->msg_control;
  struct cmsghdr part;
  for (size_t at = 0; control && at + sizeof part <= message->msg_controllen;
       at += CMSG_ALIGN(part.cmsg_len)) {
    memcpy(&part, control + at, sizeof part);
    if (part.cmsg_len < sizeof part || part.cmsg_len > message->msg_controllen - at)
      return;
    if (part.cmsg_level != SOL_SOCKET || (part.cmsg_type != SCM_RIGHTS && part.cmsg_type != PIDFD))
      continue;
    int fd;
    for (size_t item = CMSG_LEN(0); item + sizeof fd <= part.cmsg_len; item += sizeof fd) {
      memcpy(&fd, control + at + item, sizeof fd);
      if (fd >= 0)
        name_acquired(fd, caller);
    }
  }
}

void name_all_received(const struct mmsghdr *messages, int count, const void *caller) {
  for (int i = 0; i < count; i++)
    name_received(&messages[i].msg_hdr, caller);
}

int option_value(int error, const void *value, socklen_t size) {
  int number = 0;
  if (value && size == sizeof number && (!error || is_readable(value, size)))
    memcpy(&number, value, sizeof number);
  return number;
}
