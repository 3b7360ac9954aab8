/* Names a socket by its peer, or else by its own address. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"

bool is_true_address(const struct file *file) {
  return *(const char *)dict_key(file) != '.';
}

bool is_local_address(const struct file *file) {
  return strstr(dict_key(file), LOCAL_SUFFIX);
}

/* A relative path that the kernel gives back starts wherever its socket was bound. */
static struct file *stand_in_address(struct analysis *analysis,
                                     const struct ctfread_value *address) {
  return file_under(analysis, SOCKET_KIND, ".", address->text, address->count);
}

static struct file *socket_at(struct analysis *analysis, const struct event *event,
                              const struct ctfread_value *address, bool is_given) {
  const char *text = address->text;
  if (*text == '/')
    return file_under(analysis, SOCKET_KIND, "/", text, address->count);
  if (!is_relative_socket(text, address->count))
    return file_named(analysis, SOCKET_KIND, text, address->count);
  struct file *stand_in = stand_in_address(analysis, address);
  if (!is_given)
    return stand_in->bound_at ?: stand_in;
  struct file *file = file_under(analysis, SOCKET_KIND, directory_at(analysis, event, AT_FDCWD),
                                 text, address->count);
  if (!file->role && stand_in->role == ROLE_CLIENT) /* This is the reply to it. */
    file->role = ROLE_CLIENT;
  return file;
}

static int type_of(struct analysis *analysis, const struct event *event) {
  return descriptor_socket_type(descriptors_of(analysis, event), integer(event, F_fd));
}

static bool is_fast_open(struct analysis *analysis, const struct event *event) {
  return number(event, F_flags) & MSG_FASTOPEN && text_of(event, F_address) &&
         type_of(analysis, event) != SOCK_DGRAM;
}

/* On a connection, the address of a message means nothing. */
struct file *far_end(struct analysis *analysis, const struct event *event, bool is_given) {
  const struct ctfread_value *address = text_of(event, F_address);
  return address && (type_of(analysis, event) != SOCK_STREAM || is_fast_open(analysis, event))
             ? socket_at(analysis, event, address, is_given)
             : file_of(analysis, event, F_fd);
}

/* For a new socket. `flags` is the field that may have SOCK_NONBLOCK. */
static void note_mode(struct analysis *analysis, const struct event *event, enum field fd,
                      enum field flags) {
  if (succeeded(event))
    descriptor_set_blocking(descriptors_of(analysis, event), integer(event, fd),
                            !(number(event, flags) & SOCK_NONBLOCK));
}

/* It counts as opened once it has a peer or an address. */
void on_socket(struct analysis *analysis, struct event *event) {
  struct file *file = file_of_program(analysis, event, SOCKET_KIND, "socket");
  if (succeeded(event))
    open_descriptor(analysis, event, F_ret, file);
  else
    count_call(analysis, event, file);
  note_mode(analysis, event, F_ret, F_type);
}

void on_socket_pair(struct analysis *analysis, struct event *event) {
  open_pair(analysis, event, file_of_program(analysis, event, SOCKET_KIND, "socket pair"), F_fd,
            F_peer_fd);
  note_mode(analysis, event, F_fd, F_type);
  note_mode(analysis, event, F_peer_fd, F_type);
}

/* A connect goes on after those two errors. */
static void name_socket(struct analysis *analysis, const struct event *event, struct file *file) {
  if (succeeded(event) || number(event, F_error) == EINPROGRESS ||
      number(event, F_error) == EINTR) {
    count_open(analysis, event, file);
    descriptor_rename(descriptors_of(analysis, event), integer(event, F_fd), file);
  }
}

void on_bind(struct analysis *analysis, struct event *event) {
  const struct ctfread_value *address = text_of(event, F_chosen) ?: text_of(event, F_address);
  struct file *bound = address ? socket_at(analysis, event, address, true) : NULL;
  if (bound && succeeded(event) && is_relative_socket(address->text, address->count)) {
    struct file *stand_in = stand_in_address(analysis, address);
    stand_in->bound_at = !stand_in->bound_at || stand_in->bound_at == bound ? bound : stand_in;
  }
  struct file *file = file_called(
      analysis, SOCKET_KIND,
      analysis_text(analysis, "%s" LOCAL_SUFFIX, bound ? (const char *)dict_key(bound) : ""));
  count_call(analysis, event, file);
  name_socket(analysis, event, file);
}

/* With no address, it ends the connection. */
void on_connect(struct analysis *analysis, struct event *event) {
  const struct ctfread_value *address = text_of(event, F_address);
  if (!address) {
    on_descriptor_call(analysis, event);
    if (succeeded(event))
      descriptor_rename(descriptors_of(analysis, event), integer(event, F_fd),
                        file_of_program(analysis, event, SOCKET_KIND, "socket"));
    return;
  }
  struct file *peer = socket_at(analysis, event, address, true);
  count_call(analysis, event, peer);
  name_socket(analysis, event, peer);
  peer_connect(analysis, event, peer, integer(event, F_fd));
}

void connect_if_fast_open(struct analysis *analysis, const struct event *event, struct file *peer) {
  if (is_fast_open(analysis, event)) {
    name_socket(analysis, event, peer);
    peer_connect(analysis, event, peer, integer(event, F_fd));
  }
}

/* The wait is the listener's. A peer with no address, as on a Unix socket, is known by that too. */
void on_accept(struct analysis *analysis, struct event *event) {
  on_descriptor_call(analysis, event);
  if (succeeded(event)) {
    const struct ctfread_value *address = text_of(event, F_address);
    struct file *peer =
        address ? socket_at(analysis, event, address, false) : file_of(analysis, event, F_fd);
    peer->role = ROLE_CLIENT;
    count_open(analysis, event, peer);
    open_descriptor(analysis, event, F_ret, peer);
  }
  note_mode(analysis, event, F_ret, F_flags);
}
