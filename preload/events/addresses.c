/* Reads the arguments of socket calls; see addresses.h. */
#include "preload/events/addresses.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/un.h>

#include "common/base/text.h"
#include "preload/events/names.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_BATCH_EVENTS)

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

/* `call` is getpeername or getsockname. */
static const char *ask_address(char *array, long call, int fd) {
  union address address;
  socklen_t size = sizeof address;
  if (fd < 0 || sys_call(call, fd, &address, &size) < 0)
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

struct batch batch_to_receive(int fd, const struct mmsghdr *messages, unsigned count, int flags) {
  count = count < UIO_MAXIOV ? count : UIO_MAXIOV;
  socklen_t limit = is_readable(messages, count * sizeof *messages) ? UINT32_MAX : 0;
  for (unsigned i = 0; limit && i < count; i++)
    if (messages[i].msg_hdr.msg_name && messages[i].msg_hdr.msg_namelen < limit)
      limit = messages[i].msg_hdr.msg_namelen;
  return (struct batch){fd, flags, messages, true, limit};
}

uint64_t bytes_in_batch(const struct batch *batch, int ret) {
  uint64_t bytes = 0;
  for (int i = 0; i < ret; i++)
    bytes += batch->messages[i].msg_len;
  return bytes;
}

/* 0 where the message has no whole address. */
static size_t address_size(const struct batch *batch, int index) {
  const struct msghdr *message = &batch->messages[index].msg_hdr;
  size_t size =
      message->msg_name && message->msg_namelen <= batch->limit ? message->msg_namelen : 0;
  return size < sizeof(union address) ? size : sizeof(union address);
}

static const char *address_in(char *array, const struct batch *batch, int index) {
  return describe_address(array, batch->messages[index].msg_hdr.msg_name,
                          address_size(batch, index));
}

static bool have_one_address(const struct batch *batch, int a, int b) {
  size_t size = address_size(batch, a);
  return size == address_size(batch, b) &&
         (!size ||
          !memcmp(batch->messages[a].msg_hdr.msg_name, batch->messages[b].msg_hdr.msg_name, size));
}

const char *first_address_in(char *array, const struct batch *batch, int ret) {
  if (ret > 0)
    return address_in(array, batch, 0);
  return ret && !batch->is_received ? destination_of(array, true, (const void *)batch->messages)
                                    : "";
}

uint64_t record_other_addresses(const struct batch *batch, int ret, const void *caller) {
  char text[ADDRESS_TEXT];
  uint64_t sum = 0, bytes = 0;
  for (int i = 1; i < ret; i++) {
    if (have_one_address(batch, 0, i))
      continue;
    bytes += batch->messages[i].msg_len;
    if (i + 1 < ret && have_one_address(batch, i, i + 1))
      continue;
    if (batch->is_received && rare_is_on(RARE_SITE(received_from)))
      write_rare_received_from(caller, batch->fd, batch->flags, bytes, address_in(text, batch, i));
    if (!batch->is_received && rare_is_on(RARE_SITE(sent_to)))
      write_rare_sent_to(caller, batch->fd, batch->flags, bytes, address_in(text, batch, i));
    sum += bytes;
    bytes = 0;
  }
  return sum;
}

const char *name_bound(char *array, int fd, const void *address, size_t size) {
  char text[ADDRESS_TEXT];
  const char *given = given_address(text, 0, address, size), *port = strrchr(given, ':');
  bool is_open = !*given || (port && !strcmp(port, ":0"));
  const char *chosen = is_open ? ask_address(array, SYS_getsockname, fd) : "";
  if (*chosen || *given)
    ctftrace_hook_addressed(fd, DESCRIPTOR_SOCKET, *chosen ? chosen : given, LOCAL_SUFFIX);
  return chosen;
}

/* An address of no family ends a connection. */
static void name_connected(int fd, const void *address, size_t size) {
  char text[ADDRESS_TEXT];
  if (*given_address(text, 0, address, size))
    ctftrace_hook_addressed(fd, DESCRIPTOR_SERVER, text, "");
  else
    ctftrace_hook_made(fd, DESCRIPTOR_SOCKET, "socket", NULL);
}

static bool connects(ssize_t ret) {
  return ret >= 0 || errno == EINPROGRESS || errno == EINTR;
}

void before_connect(struct connecting *connecting, int fd, const void *address, size_t size) {
  connecting->is_named =
      fd >= 0 && size <= sizeof(struct sockaddr_storage) && is_readable(address, size);
  if (!connecting->is_named)
    return;
  connecting->earlier_kind =
      ctftrace_hook_name_of(fd, connecting->earlier, sizeof connecting->earlier);
  name_connected(fd, address, size);
}

int after_connect(int ret, const struct connecting *connecting, int fd, const void *address,
                  size_t size) {
  if (connects(ret) && !connecting->is_named)
    name_connected(fd, address, size);
  else if (!connects(ret) && connecting->is_named)
    ctftrace_hook_named(fd, connecting->earlier_kind,
                        connecting->earlier_kind ? connecting->earlier : "");
  return ret;
}

ssize_t after_sendto(ssize_t ret, int fd, int flags, const void *address, size_t size) {
  if (flags & MSG_FASTOPEN && address && connects(ret))
    name_connected(fd, address, size);
  return ret;
}

ssize_t after_sendmsg(ssize_t ret, int fd, int flags, const struct msghdr *message) {
  return flags & MSG_FASTOPEN && connects(ret)
             ? after_sendto(ret, fd, flags, message->msg_name, message->msg_namelen)
             : ret;
}

/* The program may not have asked who the peer is, or may have given too small a buffer. */
const char *name_peer(char *array, int fd, int listener) {
  const char *peer = ask_address(array, SYS_getpeername, fd);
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
