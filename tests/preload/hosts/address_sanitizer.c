/* Built with AddressSanitizer, which wants to be the first library, and looks for leaks. */
#include "host.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int shared;

static void *work(void *arg) {
  for (int i = 0; i < 50; i++) {
    pthread_mutex_lock(&lock);
    shared++;
    pthread_mutex_unlock(&lock);
    mark(1);
  }
  return arg;
}

int main(void) {
  pthread_t first = start(work, NULL), second = start(work, NULL);
  join(first);
  join(second);
  CHECK(shared == 100);
  mark_in_child(100);
  return report(200);
}
