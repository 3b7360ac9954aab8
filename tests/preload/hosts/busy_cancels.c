/* Cancels threads that compute and threads that sleep, which glibc does with a signal. */
#include "host.h"

static int ready, cleaned;

static void clean(void *unused) {
  (void)unused;
  cleaned++;
}

static void *work(void *computes) {
  pthread_cleanup_push(clean, NULL);
  burn(10000);
  pthread_setcanceltype(computes ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED, NULL);
  __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
  while (computes || pause())
    continue;
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  for (int i = 0; i < 6; i++) {
    pthread_t thread = start(work, i % 2 ? NULL : &ready);
    while (!__atomic_exchange_n(&ready, 0, __ATOMIC_ACQUIRE))
      usleep(1000);
    CHECK(!pthread_cancel(thread) && join(thread) == PTHREAD_CANCELED && cleaned == i + 1);
  }
  burn(40000);
  mark(10);
  return report(10);
}
