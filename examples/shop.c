/* A small HTTP service with three faults: GET /search is slow, /cart keeps memory for ever, and
 * /restock hangs. docs/service.md finds each with `ctftrace record --flight --profile`. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* For pthread_setname_np(). */
#endif
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ctftrace.h>

enum { ITEMS = 20000, PICTURES = 64, PICTURE_SIZE = 128 << 10 };

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t orders_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned prices[ITEMS];
static void *cache;

/* Compares each item with each other one. */
static unsigned rank_items(void) {
  unsigned cheaper = 0;
  for (int i = 0; i < ITEMS; i++)
    for (int j = 0; j < i; j++)
      cheaper += prices[j] < prices[i];
  return cheaper;
}

/* Stands for a remote call that times out. */
static void ask_supplier(void) {
  poll(NULL, 0, 300);
}

static void search(void) {
  rank_items();
  ask_supplier();
}

/* Nothing ever leaves this cache. */
static void cache_picture(void) {
  void **picture = calloc(1, PICTURE_SIZE);
  if (picture)
    *picture = __atomic_exchange_n(&cache, picture, __ATOMIC_RELAXED);
}

static void show_cart(void) {
  for (int i = 0; i < PICTURES; i++)
    cache_picture();
}

/* These two take the same locks in opposite orders. */
static void restock(void) {
  pthread_mutex_lock(&stock_lock);
  usleep(100000);
  pthread_mutex_lock(&orders_lock);
  pthread_mutex_unlock(&orders_lock);
  pthread_mutex_unlock(&stock_lock);
}

static void *audit(void *unused) {
  pthread_setname_np(pthread_self(), "auditor");
  for (;;) {
    pthread_mutex_lock(&orders_lock);
    usleep(50000);
    pthread_mutex_lock(&stock_lock);
    pthread_mutex_unlock(&orders_lock);
    pthread_mutex_unlock(&stock_lock);
  }
  return unused;
}

static void handle(const char *path) {
  TRACE_SCOPE(shop, request, (string, path, path));
  if (!strcmp(path, "/search"))
    search();
  else if (!strcmp(path, "/cart"))
    show_cart();
  else if (!strcmp(path, "/restock"))
    restock();
}

static void *serve(void *socket) {
  static const char reply[] = "HTTP/1.0 200 OK\r\n\r\ndone\n";
  char request[1024] = "", path[256];
  int client = *(int *)socket;
  free(socket);
  pthread_setname_np(pthread_self(), "worker");
  if (read(client, request, sizeof request - 1) > 0 && sscanf(request, "GET %255s", path) == 1) {
    handle(path);
    send(client, reply, strlen(reply), MSG_NOSIGNAL);
  }
  close(client);
  return NULL;
}

static void start(void *(*work)(void *), void *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, argument))
    abort();
  pthread_detach(thread);
}

int main(int argc, char **argv) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons(argc > 1 ? strtol(argv[1], NULL, 10) : 8080),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
      bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 16)) {
    perror("shop");
    return 1;
  }
  start(audit, NULL);
  for (int *client; (client = malloc(sizeof *client));) {
    *client = accept(listener, NULL, NULL);
    start(serve, client);
  }
  return 1;
}
