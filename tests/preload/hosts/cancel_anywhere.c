/* Threads run with a cancellation pending. Allocating is no cancellation point, but stdio may be.
 */
#include "host.h"

static int ends[2], finished;

static void *allocate(void *arg) {
  pthread_cancel(pthread_self());
  mark(5000);
  finished++;
  pthread_testcancel();
  return arg;
}

static void *read_stream(void *stream) {
  fgetc(stream);
  return NULL;
}

int main(void) {
  for (int i = 0; i < 3; i++)
    CHECK(join(start(allocate, NULL)) == PTHREAD_CANCELED);
  CHECK(finished == 3 && pipe(ends) == 0);
  FILE *stream = fdopen(ends[0], "r");
  pthread_t reader = start(read_stream, stream);
  CHECK(pthread_cancel(reader) == 0 && join(reader) == PTHREAD_CANCELED);
  CHECK(ftrylockfile(stream) == 0);
  return report(15000);
}
