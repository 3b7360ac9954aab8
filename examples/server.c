/* A small HTTP server whose rare slow request is caught by the flight recorder:
 *
 *   ctftrace record --flight --snapshot-on 'db:query[duration > 50ms]' -- ./server 8080
 *
 * GET /report is the slow one, and GET /quit ends the server. docs/flight.md walks through it. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ctftrace.h>

TRACE_EVENT(server, started, (u16, port));
TRACE_EVENT(http, reply, (u32, id), (u16, status));

static int query(const char *path) {
  int has_index = strcmp(path, "/report") != 0;
  TRACE_SCOPE(db, query, (string, table, path + 1));
  TRACE_INSTANT(db, plan, (bool, has_index, has_index));
  usleep(has_index ? 200 : 120000);
  return has_index ? 1 : 50000;
}

/* Returns whether to go on serving. */
static int serve(int client, unsigned id) {
  char request[1024] = "", path[256], reply[128];
  if (read(client, request, sizeof request - 1) <= 0 || sscanf(request, "GET %255s", path) != 1)
    return 1;
  TRACE_SCOPE(http, request, (u32, id, id), (string, path, path));
  int length = snprintf(reply, sizeof reply, "HTTP/1.0 200 OK\r\n\r\n%d rows\n", query(path));
  if (send(client, reply, length, MSG_NOSIGNAL) == length)
    TRACE(http, reply, id, 200);
  return strcmp(path, "/quit") != 0;
}

int main(int argc, char **argv) {
  unsigned short port = argc > 1 ? strtol(argv[1], NULL, 10) : 8080;
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
      bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 16)) {
    perror("server");
    return 1;
  }
  TRACE(server, started, port);
  for (unsigned id = 1, serving = 1; serving; id++) {
    int client = accept(listener, NULL, NULL);
    serving = client >= 0 && serve(client, id);
    close(client);
  }
  return 0;
}
