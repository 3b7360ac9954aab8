/* Four threads open, write and close a file each, so they keep getting each other's numbers. */
#include <pthread.h>
#include <stdio.h>

static void *work(void *name) {
  static const char bytes[200];
  for (int i = 0; i < 10000; i++) {
    FILE *file = fopen(name, "a");
    fwrite(bytes, 1, *(unsigned char *)name, file);
    fclose(file);
  }
  return NULL;
}

int main(void) {
  static char names[][2] = {"a", "e", "g",
                            "k"}; /* Their codes are primes, and the writes' sizes. */
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, work, names[i]);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
}
